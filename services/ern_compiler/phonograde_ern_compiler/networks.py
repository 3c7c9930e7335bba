"""Extended recognition networks: a word's pronunciations composed with the rule transducer."""

import math
from collections.abc import Iterator, Sequence

import pynini

from phonograde_common.notation import BOUNDARY
from phonograde_common.phones import NO_PHONE, SYMBOLS, Pronunciation, phone_id, unstressed
from phonograde_ern_compiler.rules import ALPHABET, Rule, Symbols
from phonograde_protos.v1.ern_compiler_pb2 import Ern, Network, Variant

# Labels are plain integers throughout, because pynini keeps generated symbols in global state.
EPSILON = 0
LABELS = {symbol: label for label, symbol in enumerate(sorted(ALPHABET), 1)}
STEP = 1  # the rule transducer's output for a symbol before the rule's place
FIRST_RULE = 2
FREE = pynini.Weight.one("tropical")


class RuleTransducer:
    """Maps a pronunciation to each place where one rule applies.

    An output is one STEP for each symbol before that place, then the rule's label. Every rule
    sees the canonical phones, so the rules are optional and simultaneous.
    """

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.fst = pynini.Fst()
        before, after = self.fst.add_state(), self.fst.add_state()
        self.fst.set_start(before).set_final(after)
        self._connect(before, ALPHABET, STEP, before)
        self._connect(after, ALPHABET, EPSILON, after)
        # Rules that start alike share their states, as do rules that end alike.
        lefts: dict[Symbols, int] = {}
        focuses: dict[tuple[Symbols, Symbols], int] = {}
        rights: dict[Symbols, int] = {}
        for label, rule in enumerate(rules, FIRST_RULE):
            if rule.left not in lefts:
                lefts[rule.left] = focuses[rule.left, frozenset()] = self.fst.add_state()
                self._connect(before, rule.left, STEP, lefts[rule.left])
            opening = rule.left, rule.focus
            if opening not in focuses:
                focuses[opening] = self.fst.add_state()
                self._connect(lefts[rule.left], rule.focus, EPSILON, focuses[opening])
            if rule.right not in rights:
                rights[rule.right] = self.fst.add_state()
                self._connect(rights[rule.right], rule.right, EPSILON, after)
            self.fst.add_arc(focuses[opening], pynini.Arc(EPSILON, label, FREE, rights[rule.right]))
        self.fst.arcsort("ilabel")

    def _connect(self, source: int, symbols: Symbols, output: int, target: int) -> None:
        for symbol in sorted(symbols):
            self.fst.add_arc(source, pynini.Arc(LABELS[symbol], output, FREE, target))

    def _matches(self, canonical: Pronunciation) -> Iterator[tuple[int, int]]:
        """Each site and the number of a rule that applies there."""
        word = pynini.Fst()
        word.add_states(len(canonical) + 3)
        word.set_start(0).set_final(len(canonical) + 2)
        for state, symbol in enumerate((BOUNDARY, *canonical, BOUNDARY)):
            word.add_arc(state, pynini.Arc(LABELS[symbol], LABELS[symbol], FREE, state + 1))
        for _, output in _paths(pynini.compose(word, self.fst)):
            number = output[-1] - FIRST_RULE
            yield 2 * (len(output) - 2) + bool(self.rules[number].focus), number

    def network(self, canonical: Pronunciation) -> Network:
        """Of rules that say the same at a site, the likeliest names the arc, then the first."""
        arcs: dict[tuple[int, int, int], Rule] = {}
        for site, number in sorted(self._matches(canonical)):
            rule = self.rules[number]
            first, second = [*map(phone_id, rule.output), NO_PHONE, NO_PHONE][:2]
            unchanged = site % 2 and (first, second) == (phone_id(canonical[site // 2]), NO_PHONE)
            if not unchanged and rule.prior > arcs.setdefault((site, first, second), rule).prior:
                arcs[site, first, second] = rule
        return Network(
            canonical=canonical,
            sites=[site for site, _, _ in arcs],
            first_phones=[first for _, first, _ in arcs],
            second_phones=[second for _, _, second in arcs],
            weights=[rule.prior for rule in arcs.values()],
            rules=[rule.name for rule in arcs.values()],
        )


def _paths(fst: pynini.Fst) -> Iterator[tuple[list[int], list[int]]]:
    """The input and output labels of each path of an acyclic transducer, lightest first."""
    found = []
    paths = fst.paths() if fst.num_states() else None
    while paths is not None and not paths.done():
        found.append((float(paths.weight()), paths.ilabels(), paths.olabels()))
        paths.next()
    for _, inputs, outputs in sorted(found):
        yield [label for label in inputs if label], [label for label in outputs if label]


def as_fst(ern: Ern) -> tuple[pynini.Fst, list[str]]:
    """The whole network from rules to phone ids, weighted by -log prior, and its input symbols."""
    fst = pynini.Fst()
    fst.set_start(fst.add_state())
    names = {"": EPSILON}
    for network in ern.networks:
        states = [fst.add_state() for _ in range(2 * len(network.canonical) + 2)]
        fst.add_arc(fst.start(), pynini.Arc(EPSILON, EPSILON, FREE, states[0]))
        fst.set_final(states[-1])
        for site, state in enumerate(states[:-1]):
            phone = phone_id(network.canonical[site // 2]) if site % 2 else EPSILON
            fst.add_arc(state, pynini.Arc(EPSILON, phone, FREE, state + 1))
        for arc, site in enumerate(network.sites):
            target = states[site + 1]
            if second := network.second_phones[arc]:
                target = fst.add_state()
                fst.add_arc(target, pynini.Arc(EPSILON, second, FREE, states[site + 1]))
            label = names.setdefault(network.rules[arc], len(names))
            cost = 0.001 - math.log(network.weights[arc])  # a canonical form wins every tie
            fst.add_arc(states[site], pynini.Arc(label, network.first_phones[arc], cost, target))
    return fst, list(names)


def list_variants(ern: Ern, limit: int) -> tuple[list[Variant], bool]:
    """The distinct variants among the `limit` likeliest paths, and whether there are more paths."""
    fst, names = as_fst(ern)
    paths = list(_paths(pynini.shortestpath(fst, nshortest=limit + 1)))
    variants = {
        tuple(map(unstressed, network.canonical)): list[str]() for network in ern.networks[:limit]
    }
    for rules, phones in paths[:limit]:
        variants.setdefault(tuple(SYMBOLS[n] for n in phones), [names[n] for n in rules])
    listed = [Variant(phones=phones, rules=rules) for phones, rules in variants.items() if phones]
    return listed[:limit], len(paths) > limit
