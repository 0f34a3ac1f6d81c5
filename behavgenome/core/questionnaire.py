"""The Hominoid Personality Questionnaire, with the key for rhesus macaques of Robinson et al. (2021)."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from behavgenome.core.names import key

_DOMAINS = {
    "Confidence": "-Fearful -Submissive -Timid -Cautious -Distractible -Disorganized -Dependent/Follower -Vulnerable",
    "Openness": "Inquisitive Thoughtless Innovative Inventive Curious Imitative Impulsive",
    "Dominance": "Bullying Stingy/Greedy Aggressive Irritable Manipulative Defiant Excitable Reckless Dominant "
    "Independent Individualistic -Gentle",
    "Friendliness": "Helpful Friendly Sociable Sensitive Sympathetic Intelligent Persistent Decisive -Depressed",
    "Activity": "Active Playful -Conventional -Predictable -Lazy -Clumsy",
    "Anxiety": "Quitting Anxious Erratic Jealous -Cool -Unemotional",
}
_UNSCORED = ("Stable", "Autistic", "Solitary", "Affectionate", "Unperceptive", "Protective")
_SPELLINGS = {"stingy": "stingygreedy", "dependent": "dependentfollower", "disorganised": "disorganized"}

# A row for each cell of each [[ratings]] table. `entry` numbers the tables, and `sheet_row` the rows within one.
RATINGS = {
    **dict.fromkeys(["entry", "sheet_row"], pl.Int64),
    **dict.fromkeys(["animal", "rater", "item"], pl.String),
    "value": pl.Float64,
}


def item_key(name: str) -> str:
    """What `Stingy/Greedy`, `stingy.greedy` and `Stingy` share."""
    plain = re.sub(r"[\W_]+", "", key(name))
    return _SPELLINGS.get(plain, plain)


def scoring(domains: Mapping[str, Sequence[str]]) -> dict[str, dict[str, bool]]:
    """Each domain's items, and whether each is reversed. With no domains, they are the questionnaire's."""
    chosen = domains or {name: items.split() for name, items in _DOMAINS.items()}
    return {name: {item.lstrip("-"): item.startswith("-") for item in items} for name, items in chosen.items()}


def items(domains: Mapping[str, Sequence[str]]) -> list[str]:
    scored = [item for own in scoring(domains).values() for item in own]
    return list(dict.fromkeys([*scored, *(() if domains else _UNSCORED)]))
