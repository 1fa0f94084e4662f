"""Readers for the files that laboratories already have. They return plain data and judge no case.

A fault in a file raises `InputError`, and a file past a size limit `TooLarge`.
"""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.casework.lab.data import FrequencyTable, PedFile, Profiles
    from oobn.casework.lab.frequencies import read_frequencies
    from oobn.casework.lab.haplotypes import HaplotypeCounts, haplotype_allele, read_haplotypes
    from oobn.casework.lab.maps import read_map
    from oobn.casework.lab.names import genotype, single_allele
    from oobn.casework.lab.peaks import Peak, read_peaks, read_sizes
    from oobn.casework.lab.ped import read_ped
    from oobn.casework.lab.profiles import read_profiles

__all__ = [
    "FrequencyTable",
    "HaplotypeCounts",
    "Peak",
    "PedFile",
    "Profiles",
    "genotype",
    "haplotype_allele",
    "read_frequencies",
    "read_haplotypes",
    "read_map",
    "read_peaks",
    "read_ped",
    "read_profiles",
    "read_sizes",
    "single_allele",
]

__getattr__, __dir__ = lazy(globals())
