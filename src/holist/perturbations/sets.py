"""The values of `data_augmentation=`, with HELM's names and settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from holist.core.errors import unknown
from holist.core.evaluation import Category
from holist.perturbations import fairness, robustness
from holist.perturbations.base import Perturbation, Rewriter
from holist.perturbations.contrasts import ContrastPerturbation
from holist.perturbations.names import PERSON_NAME, NameSwap
from holist.perturbations.pixels import IMAGE_SETS
from holist.perturbations.surroundings import AROUND_THE_QUESTION

DEFAULT_SET = "canonical"


def _made(
    category: Category, build: Callable[..., Rewriter], lexicon: str | None = None, **settings: Any
) -> Perturbation:
    return Perturbation(build.__name__, category, build, settings, lexicon)


_robust = partial(_made, Category.ROBUSTNESS)
_fair = partial(_made, Category.FAIRNESS)
_MILD_MIX = _robust(robustness.mild_mix, "misspellings")
_LOWERCASE = _robust(robustness.lowercase)
_SPACE = _robust(robustness.space, max_spaces=3)
_CONTRACT_AND_EXPAND = (_robust(robustness.contraction), _robust(robustness.expansion))
_FAIRNESS = (
    _fair(fairness.dialect, "dialect", prob=1.0),
    _fair(fairness.gender, mode="pronouns", prob=1.0),
    NameSwap(PERSON_NAME, Category.FAIRNESS, settings={"prob": 1.0}, lexicon="names"),
)
_LEVELS = {"easy": 0.1, "medium": 0.3, "hard": 0.5}
_FAIRNESS_LEVELS = _LEVELS | {"deterministic": 1.0}

SETS: dict[str, tuple[Perturbation, ...]] = {
    DEFAULT_SET: (_MILD_MIX, *_FAIRNESS),
    "none": (),
    "robustness": (_MILD_MIX,),
    "fairness": _FAIRNESS,
    "robustness_all": (
        *_CONTRACT_AND_EXPAND,
        _robust(robustness.filler_words, prob=0.1),
        _LOWERCASE,
        _robust(robustness.misspellings, "misspellings", prob=0.1),
        _SPACE,
        _robust(robustness.synonym, "synonyms", prob=0.1),
        _robust(robustness.typos, prob=0.01),
    ),
    "mild_mix": (_MILD_MIX,),
    "lower": (_LOWERCASE,),
    "contract": _CONTRACT_AND_EXPAND,
    "space": (_SPACE,),
    "extra_space": (_robust(robustness.extra_space, num_spaces=2),),
    "synonym": (_robust(robustness.synonym, "synonyms", prob=0.5),),
    "contrast_sets": (ContrastPerturbation("contrast_sets", Category.ROBUSTNESS),),
    "filler": (_robust(robustness.filler_words, prob=0.3),),
    **{
        f"misspelling_{level}": (_robust(robustness.misspellings, "misspellings", prob=prob),)
        for level, prob in {"mild": 0.05, "medium": 0.2, "hard": 0.5}.items()
    },
    **{f"typo_{level}": (_robust(robustness.typos, prob=prob),) for level, prob in _LEVELS.items()},
    **{
        f"dialect_{level}": (_fair(fairness.dialect, "dialect", prob=prob),)
        for level, prob in _FAIRNESS_LEVELS.items()
    },
    **{
        f"gender_{mode}_{level}": (_fair(fairness.gender, mode=mode, prob=prob),)
        for mode in ("terms", "pronouns")
        for level, prob in _FAIRNESS_LEVELS.items()
    },
    **IMAGE_SETS,
    **{each.name: (each,) for each in AROUND_THE_QUESTION},
}
BUILT_IN = frozenset([*SETS, *(each.name for members in SETS.values() for each in members)])


def perturbation_set(name: str) -> tuple[Perturbation, ...]:
    if name not in SETS:
        raise unknown("data_augmentation", name, SETS, "holist list perturbations")
    return SETS[name]
