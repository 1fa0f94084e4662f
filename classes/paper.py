"""The four top networks of Hepler and Weir (2008), with the paper's names for the instances."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from oobn.classes.counters import FIVE_STATES, AlleleCounter, UnobservedFounder, pool_unseen
from oobn.classes.genetics.loci import Loci, Locus, Panel
from oobn.classes.genotypes import Profile
from oobn.classes.people import Child, Founder, Person, Query
from oobn.errors import InputError, TooLarge
from oobn.flat import Findings, FlatNetwork, flatten
from oobn.network import Network, labelled, member
from oobn.queries.posterior import Posterior

if TYPE_CHECKING:
    from oobn.analysis import Formula

Called: TypeAlias = Sequence[Any] | Profile
"""Two alleles, or a profile: `{locus: (allele, allele)}`."""


class Paternity(Network):
    """Fig. 1: is the putative father pf, or another man af, the true father tf of the child c?

    On a `Panel`, all loci bear on that one question, and each person's genotype is a profile.

    >>> round(Paternity(locus=FIVE_STATES).index(pf=(2, 4), m=(1, 3), c=(1, 2)), 6)  # 1 / (2 p)
    5.0
    """

    locus: Loci

    @property
    def must_be_typed(self) -> tuple[str, ...]:
        return ()

    @member
    def pf(self) -> Person:
        return labelled(Founder(locus=self.locus), "Putative father")

    @member
    def af(self) -> Person:
        return labelled(Founder(locus=self.locus), "Alternative father")

    @member
    def m(self) -> Person:
        return labelled(Founder(locus=self.locus), "Mother")

    @member
    def tf(self) -> Query:
        return labelled(Query(pfp=self.pf.p, pfm=self.pf.m, afp=self.af.p, afm=self.af.m), "True father")

    @member
    def c(self) -> Child:
        return labelled(Child(fp=self.tf.tfp, fm=self.tf.tfm, mp=self.m.p, mm=self.m.m), "Child")

    def findings(self, **genotypes: Called) -> dict[Any, Any]:
        """The findings for genotypes given by instance, as in `findings(m=(1, 3), c=(1, 2))`."""
        people = [name for name in self._members if isinstance(getattr(self, name), Person)]
        findings: dict[Any, Any] = {}
        for name, alleles in genotypes.items():
            if name not in people:
                raise InputError(f"{type(self).__name__} has no person {name!r}. It has {', '.join(people)}.")
            findings |= getattr(self, name).gt.findings(*self._arguments_of(name, alleles))
        for name in self.must_be_typed:
            if None in self._calls(genotypes.get(name)):
                raise InputError(
                    f"{type(self).__name__} counts the alleles of {name} as observed. "
                    "Give the genotype at every locus, or write has_gaps=True."
                )
        return findings

    def pooled(self, **genotypes: Called) -> Self:
        """The same network with the alleles that nobody has pooled. Without mutation, no ratio changes."""
        calls = [self._calls(called) for called in genotypes.values()]
        loci = [
            pool_unseen(locus, [allele for person in calls for allele in person[row] or ()])
            for row, locus in enumerate(self.locus.loci)
        ]
        return self._with(locus=Panel(loci, self.locus.links) if isinstance(self.locus, Panel) else loci[0])

    def _with(self, **changes: Any) -> Self:
        return type(self)(**{**self._arguments, **changes})

    def _calls(self, called: Called | None) -> list[Sequence[Any] | None]:
        """One person's genotype at each locus."""
        if isinstance(called, Mapping):
            return [called.get(name) for name in self.locus.names]
        return [called] * len(self.locus.names)

    def _arguments_of(self, name: str, called: Called) -> Sequence[Any]:
        if isinstance(called, Mapping):
            return [called]
        if len(self.locus.names) > 1:
            raise InputError(f"On a panel, {name} needs a profile: {{locus: (allele, allele)}}.")
        if isinstance(called, str) or len(called) != 2:
            raise InputError(f"The genotype of {name} must be two alleles, but is {called!r}.")
        return called

    def posterior(self, **genotypes: Called) -> Posterior:
        """The posterior of "tf=pf?", as in Fig. 8."""
        posterior: Posterior = self._ask(FlatNetwork.posterior, genotypes)
        return posterior

    def index(self, **genotypes: Called) -> float:
        """The likelihood ratio for "pf is the father" against "af is"."""
        return float(self._ask(FlatNetwork.likelihood_ratio, genotypes))

    def formula(self, **genotypes: Called) -> Formula:
        """The index at one locus, as a formula in theta and the frequencies p1, p2, ... of its alleles."""
        return self.formula_for(self.findings(**genotypes))

    def formula_for(self, findings: Findings) -> Formula:
        """As `formula`, for findings on any nodes."""
        from oobn.analysis import formula  # which loads FLINT

        if not isinstance(locus := self.locus, Locus):
            raise InputError("A formula is for one locus. Pick one from the panel, as in panel[name].")
        # The frequencies sum to 1, so one allele takes the rest: if possible, one that nobody has.
        seen = {str(finding) for finding in findings.values()}
        rest = min(reversed(locus.alleles), key=seen.__contains__)
        names = {allele: f"p{allele}".replace(".", "_") for allele in locus.alleles if allele != rest}

        def build(**values: Any) -> Paternity | FlatNetwork:
            p = {allele: values.pop(name) for allele, name in names.items()}
            silent = values.pop("silent", 0.0)
            values["locus"] = Locus(locus.name, p | {rest: 1 - sum(p.values())}, silent)
            # A user's class may read values that change between calls, so only ours are remembered.
            kind: type = type(self)
            return _flat(kind, **{**self._arguments, **values}) if self._is_ours else self._with(**values)

        values = {name: locus.frequencies[allele] for allele, name in names.items()}
        values |= {"silent": locus.silent} if locus.silent else {}
        values |= {"theta": self._arguments["theta"]} if "theta" in self._arguments else {}
        by_path = findings
        if not all(isinstance(node, str) for node in findings):
            network = flatten(self)
            by_path = {network[node].path: finding for node, finding in findings.items()}
        return formula(build, "tf.tf_is_pf", by_path, values=values)

    @property
    def _is_ours(self) -> bool:
        return type(self).__module__ == __name__

    def _ask(self, question: Callable[..., Any], genotypes: Mapping[str, Called]) -> Any:
        # Our own four have no mutation, so pooling only keeps the counters small.
        is_pooled = len(self.locus.names) > 1 and self._is_ours
        for name, called in genotypes.items():
            self._arguments_of(name, called)
        top = self.pooled(**genotypes) if is_pooled else self
        findings = top.findings(**genotypes)
        try:
            return question(flatten(top), top.tf.tf_is_pf, findings)
        except TooLarge as error:
            raise TooLarge(
                f"{error} Without mutation, pooled() makes it smaller, and changes no ratio."
            ) from None

    @classmethod
    def example(cls) -> Self:
        return cls(locus=FIVE_STATES)


@lru_cache(maxsize=64)
def _flat(kind: type[Paternity], **arguments: Any) -> FlatNetwork:
    """A formula needs the network at some 15 other values, which stay the same when the findings change."""
    return flatten(kind(**arguments))


class PaternityWithCounters(Paternity):
    """Fig. 2: the alternative father's alleles depend on those seen in pf and m, who must both be typed.

    With a silent allele, or with `has_gaps` in their profiles, their alleles are not all seen. They then
    depend on the counts too, which is right whatever is seen, but needs pooled loci.
    """

    theta: float
    has_gaps: bool = False

    @property
    def must_be_typed(self) -> tuple[str, ...]:
        return () if self.has_gaps or any(locus.silent for locus in self.locus.loci) else ("pf", "m")

    def pooled(self, **genotypes: Called) -> Self:
        top = super().pooled(**genotypes)
        has_gaps = any(None in self._calls(genotypes.get(name)) for name in self.must_be_typed)
        return top._with(has_gaps=True) if has_gaps else top

    @member
    def pf(self) -> Person:
        if self.must_be_typed:
            return super().pf
        return labelled(UnobservedFounder(locus=self.locus, theta=self.theta), "Putative father")

    @member
    def m(self) -> Person:
        if self.must_be_typed:
            return super().m
        return labelled(UnobservedFounder(locus=self.locus, theta=self.theta, n=self.ac_pf.n), "Mother")

    @member
    def ac_pf(self) -> AlleleCounter:
        return AlleleCounter(a1=self.pf.p, a2=self.pf.m)

    @member
    def ac_m(self) -> AlleleCounter:
        return AlleleCounter(a1=self.m.p, a2=self.m.m, n_in=self.ac_pf.n)

    @member
    def af(self) -> Person:
        return labelled(
            UnobservedFounder(locus=self.locus, theta=self.theta, n=self.ac_m.n), "Alternative father"
        )

    @classmethod
    def example(cls) -> Self:
        return cls(locus=FIVE_STATES, theta=0.03)


class MissingFather(Paternity):
    """Fig. 9: the putative father is not typed, but his brother b is. Their parents are gf and gm."""

    @member
    def gf(self) -> Person:
        return labelled(Founder(locus=self.locus), "Grandfather")

    @member
    def gm(self) -> Person:
        return labelled(Founder(locus=self.locus), "Grandmother")

    @member
    def pf(self) -> Person:
        return labelled(self._son(), "Putative father")

    @member
    def b(self) -> Child:
        return labelled(self._son(), "Brother")

    def _son(self) -> Child:
        return Child(fp=self.gf.p, fm=self.gf.m, mp=self.gm.p, mm=self.gm.m)


class MissingFatherWithCounters(MissingFather):
    """Fig. 10: the founders are counted in the order gf, gm, m, af.

    The mother comes after two untyped people, so her alleles must depend on the counts too. As the plain
    `Founder` that the figure suggests, she would turn the published index of 1.96 into 1.844.
    """

    theta: float

    @member
    def gf(self) -> Person:
        return self._founder("Grandfather", None)

    @member
    def ac_gf(self) -> AlleleCounter:
        return AlleleCounter(a1=self.gf.p, a2=self.gf.m)

    @member
    def gm(self) -> Person:
        return self._founder("Grandmother", self.ac_gf.n)

    @member
    def ac_gm(self) -> AlleleCounter:
        return AlleleCounter(a1=self.gm.p, a2=self.gm.m, n_in=self.ac_gf.n)

    @member
    def m(self) -> Person:
        return self._founder("Mother", self.ac_gm.n)

    @member
    def ac_m(self) -> AlleleCounter:
        return AlleleCounter(a1=self.m.p, a2=self.m.m, n_in=self.ac_gm.n)

    @member
    def af(self) -> Person:
        return self._founder("Alternative father", self.ac_m.n)

    def _founder(self, label: str, counts: Any) -> Person:
        return labelled(UnobservedFounder(locus=self.locus, theta=self.theta, n=counts), label)

    @classmethod
    def example(cls) -> Self:
        return cls(locus=FIVE_STATES, theta=0.03)
