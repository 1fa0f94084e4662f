"""The network classes of forensic genetics, with the loci, mutation models and pedigrees that they use."""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.classes.clusters import Gamete, Haplotype, XFamily
    from oobn.classes.copies import Copies, Peak, UnknownCopies
    from oobn.classes.counters import (
        AlleleCounter,
        CountedFounders,
        Counts,
        NextAllele,
        Parameters,
        UnobservedFounder,
        UpdateCounts,
    )
    from oobn.classes.dropout import Dropout
    from oobn.classes.family import Family, Origin
    from oobn.classes.genetics.haplotypes import Haplotypes
    from oobn.classes.genetics.loci import SILENT, Locus, Panel
    from oobn.classes.genetics.maps import GeneticMap
    from oobn.classes.genetics.mutation import (
        ByLocus,
        Equal,
        ListStepwise,
        Matrix,
        Mutation,
        MutationModel,
        Proportional,
        StationaryStepwise,
        Stepwise,
        mutate,
    )
    from oobn.classes.genetics.pedigree import Pedigree
    from oobn.classes.genetics.relationships import relationship, trio
    from oobn.classes.genotypes import WILDCARD, Genotype, Reading, Readout
    from oobn.classes.identification import Identification
    from oobn.classes.likelihood.checks import Checked
    from oobn.classes.likelihood.comparison import Comparison
    from oobn.classes.likelihood.evidence import Evidence
    from oobn.classes.likelihood.exclusion import Coincidence, match_probability, non_exclusion
    from oobn.classes.likelihood.kinship import Kinship, missing_person
    from oobn.classes.likelihood.lineages import MtHaplotypes, YHaplotypes
    from oobn.classes.likelihood.linkage import Linkage
    from oobn.classes.mixtures import Contributors, Mixture, MixtureFamily, Trace, compare_contributors
    from oobn.classes.paper import MissingFather, MissingFatherWithCounters, Paternity, PaternityWithCounters
    from oobn.classes.peaks.alternatives import non_contributor_ratios, with_other_numbers
    from oobn.classes.peaks.fit import PeakFit
    from oobn.classes.peaks.gamma import PeakParameters
    from oobn.classes.peaks.heights import PeakFamily, PeakHeights
    from oobn.classes.peaks.network import Carried, DropIn, GammaParameters, Height, PeakMixture
    from oobn.classes.peaks.simulation import simulate_heights
    from oobn.classes.people import (
        Child,
        ChildOfOne,
        Founder,
        InbredFounder,
        Meiosis,
        MutatingMeiosis,
        Person,
        Query,
        Transmission,
        Twin,
    )
    from oobn.classes.population import Allele, Frequencies, Subpopulation
    from oobn.classes.sex_linked import HemizygousChild, HemizygousFounder
    from oobn.classes.uncertain import BetaPrior, Database, DrawnSubpopulation, ThetaPrior, UniformPrior
    from oobn.classes.uncertain_ratio import Integrated, Uncertainty

__all__ = [
    "SILENT", "WILDCARD", "Allele", "AlleleCounter", "BetaPrior", "ByLocus", "Carried", "Checked", "Child",
    "ChildOfOne", "Coincidence", "Comparison", "Contributors", "Copies", "CountedFounders", "Counts",
    "Database", "DrawnSubpopulation", "DropIn", "Dropout", "Equal", "Evidence", "Family", "Founder",
    "Frequencies", "Gamete", "GammaParameters", "GeneticMap", "Genotype", "Haplotype", "Haplotypes", "Height",
    "HemizygousChild", "HemizygousFounder", "Identification", "InbredFounder", "Integrated", "Kinship",
    "Linkage", "ListStepwise", "Locus", "Matrix", "Meiosis", "MissingFather", "MissingFatherWithCounters",
    "Mixture", "MixtureFamily", "MtHaplotypes", "MutatingMeiosis", "Mutation", "MutationModel", "NextAllele",
    "Origin", "Panel", "Parameters", "Paternity", "PaternityWithCounters", "Peak", "PeakFamily", "PeakFit",
    "PeakHeights", "PeakMixture", "PeakParameters", "Pedigree", "Person", "Proportional", "Query", "Reading",
    "Readout", "StationaryStepwise", "Stepwise", "Subpopulation", "ThetaPrior", "Trace", "Transmission",
    "Twin", "Uncertainty", "UniformPrior", "UnknownCopies", "UnobservedFounder", "UpdateCounts", "XFamily",
    "YHaplotypes", "compare_contributors", "match_probability", "missing_person", "mutate",
    "non_contributor_ratios", "non_exclusion", "relationship", "simulate_heights", "trio",
    "with_other_numbers",
]  # fmt: skip

__getattr__, __dir__ = lazy(globals())
