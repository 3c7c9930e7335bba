"""The ERN compiler as a library. Its methods are the service's calls."""

import re
from functools import lru_cache

from phonograde_common.cache import ErnCache, Shared
from phonograde_common.entries import distinct_entries, entry_of
from phonograde_common.errors import InputError
from phonograde_common.notation import BOUNDARY
from phonograde_common.packs import Pack, resolve
from phonograde_common.prompts import parse_prompt
from phonograde_ern_compiler.g2p import guess
from phonograde_ern_compiler.lexicon import accepted, pronunciations
from phonograde_ern_compiler.networks import RuleTransducer, list_variants
from phonograde_ern_compiler.rules import ALPHABET, parse_rules
from phonograde_protos.v1.ern_compiler_pb2 import (
    CompileRequest,
    CompileResponse,
    Entry,
    Ern,
    ListVariantsRequest,
    ListVariantsResponse,
)

MAX_ENTRIES = 10_000
MAX_WORD_LENGTH = 100  # in letters, and in phones
MAX_PRONUNCIATIONS = 12
DEFAULT_VARIANTS = 10_000
MAX_VARIANTS = 100_000


@lru_cache(maxsize=16)
def transducer(pack: Pack) -> RuleTransducer:
    return RuleTransducer(parse_rules(pack.text, pack.name))


def compile_entry(pack: Pack, entry: Entry) -> Ern:
    rules = transducer(pack)
    if entry.phones:
        if len(entry.phones) > MAX_WORD_LENGTH or not set(entry.phones) <= ALPHABET - {BOUNDARY}:
            raise InputError(f"a pronunciation is up to {MAX_WORD_LENGTH} ARPAbet phones")
        return Ern(networks=[rules.network(tuple(entry.phones))])
    if len(entry.spelling) > MAX_WORD_LENGTH or not re.fullmatch("'*[a-z][a-z']*", entry.spelling):
        raise InputError(f"cannot read {entry.spelling[:40]!r} as a lower-case English word")
    known = pronunciations(entry.spelling)
    canonical = known or accepted(entry.spelling, guess(entry.spelling))
    return Ern(networks=map(rules.network, canonical[:MAX_PRONUNCIATIONS]), guessed=not known)


class Compiler:
    def __init__(self, shared: Shared | None = None) -> None:
        self.cache = ErnCache(shared)

    def compile(self, request: CompileRequest) -> CompileResponse:
        pack = resolve(request.rules)
        entries = list(request.entries)
        if request.text or not entries:
            entries += distinct_entries(parse_prompt(request.text)).values()
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"one call may compile {MAX_ENTRIES:,} words at most")
        erns = self.cache.fetch(pack, entries, lambda new: [compile_entry(pack, e) for e in new])
        self.cache.publish(pack, entries, erns)
        return CompileResponse(erns=map(Ern.FromString, erns))

    def list_variants(self, request: ListVariantsRequest) -> ListVariantsResponse:
        if request.limit > MAX_VARIANTS:
            raise InputError(f"one call may list {MAX_VARIANTS:,} variants at most")
        ern = self.compile(single_word(request)).erns[0]
        variants, truncated = list_variants(ern, request.limit or DEFAULT_VARIANTS)
        return ListVariantsResponse(variants=variants, truncated=truncated, guessed=ern.guessed)


def single_word(request: ListVariantsRequest) -> CompileRequest:
    words = [word for token in parse_prompt(request.word) for word in token.readings[0]]
    if len(words) != 1:
        raise InputError(f"{request.word[:40]!r} is said as {len(words)} words; give one")
    return CompileRequest(rules=request.rules, entries=[entry_of(words[0])])
