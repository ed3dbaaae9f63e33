"""Whom a pack has seen, recorded so that the pack alone tells nothing about anyone.

A patient's token is a hash of her id under a secret key: a data set's, which makes its
pseudonyms, or this workstation's. A pack holds salted hashes of tokens, and never a key.
"""

import hashlib
import hmac
import secrets
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from cad_core.curation.log import data_folder
from cad_core.curation.storage import open_database, transaction
from cad_core.curation.words import patient_key
from cad_core.inference.manifest import Roster

PUBLIC = "public"
"""In place of a key, for data whose ids are no secret. Anyone can check such a pack."""
Standing = Literal["unseen", "validation", "training", "unknown"]


class Patient(NamedTuple):
    id: str = ""
    """Empty where only her pseudonym is at hand."""
    pseudonym: str = ""
    key_name: str = ""
    """Of the key that made the pseudonym."""
    is_known: bool = True
    """False where the id only stands in for one that the images lack."""


def rosters(
    training: Collection[Patient], validation: Collection[Patient], is_public: bool = False
) -> tuple[Roster, ...]:
    """One for each key that is at hand."""
    trained, validated = _tokens(training), _tokens(validation)
    if is_public and PUBLIC in trained:
        keys = [PUBLIC]
    else:
        keys = [key for key in trained if key != PUBLIC]
    salt, is_complete = secrets.token_hex(8), all(e.is_known for e in (*training, *validation))

    def listed(tokens: Iterable[str]) -> str:
        return " ".join(sorted({_hashed(salt, token) for token in tokens}))

    return tuple(
        Roster(key, salt, listed(trained[key]), listed(validated[key]), is_complete) for key in keys
    )


def standing(seen: Sequence[Roster], patients: Collection[Patient]) -> tuple[Standing, str]:
    """How these patients stand to a pack, and the same in a sentence."""
    tokens = _tokens(patients)
    checkable = [roster for roster in seen if roster.key in tokens]
    uses: tuple[tuple[Standing, str], ...] = (
        ("training", "trained"),
        ("validation", "chosen and calibrated"),
    )
    for use, verb in uses:
        for roster in checkable:
            hashes = {_hashed(roster.salt, token) for token in tokens[roster.key]}
            if count := len(hashes.intersection(getattr(roster, use).split())):
                share = f"{count:,} of these {len(hashes):,} patients"
                return use, f"Not a test: the pack was {verb} on {share}."
    if not seen:
        cause = "the pack does not record its patients"
    elif not checkable:
        cause = "the pack's patients were recorded on another workstation or from another data set"
    elif not all(each.is_known for each in patients):
        cause = "some of these images have no patient id"
    elif not all(roster.is_complete for roster in checkable):
        cause = "some of the pack's own images had no patient id"
    else:
        return "unseen", "The pack has seen none of these patients, going by their ids."
    return "unknown", f"Cannot tell whether this is a test: {cause}."


def _tokens(patients: Collection[Patient]) -> dict[str, list[str]]:
    """By the name of the key."""
    tokens: dict[str, list[str]] = {}
    if all(each.id for each in patients):
        key, ids = _workstation_key(), [patient_key(each.id) for each in patients]
        tokens[PUBLIC] = ids
        tokens[_hashed(key, "")] = [
            hmac.digest(key.encode(), i.encode(), "sha256").hex() for i in ids
        ]
    for each in patients:
        if each.key_name:
            tokens.setdefault(each.key_name, []).append(each.pseudonym)
    return tokens


def _hashed(salt: str, token: str) -> str:
    return hashlib.sha256(f"{salt} {token}".encode()).hexdigest()[:12]


def _workstation_key() -> str:
    path = data_folder() / "training-key.sqlite"
    open_database(path, 1, "CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, key TEXT);")
    with transaction(path, write=True) as database:
        database.execute("INSERT OR IGNORE INTO keys VALUES (1, ?)", [secrets.token_hex(32)])
        return str(database.execute("SELECT key FROM keys").fetchone()[0])
