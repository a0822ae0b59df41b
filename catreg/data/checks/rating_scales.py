"""Common English rating scales, and whether a sequence of levels contradicts one."""

import functools
import re
from collections.abc import Mapping, Sequence

# From lowest to highest; "/" joins synonyms and "_" the words of a phrase. Intensifiers act away
# from the midpoint, which "*" marks. A scale that starts at zero has its midpoint first.
MAGNITUDE_SCALES = (
    "no/none/zero/nil minimal/negligible/lowest low/lower/lo/below/weak/poor "
    "*medium/med/mid/middle/moderate/intermediate/average/normal elevated "
    "high/higher/hi/upper/above/strong highest/critical/extreme/urgent/severe",
    "*none/no few/little some/several many/much/a_lot/lots most all",
    "xxs xs/tiny small/s/short *medium/m/mid/midsize/average/regular large/l/big/tall/long "
    "xl/huge xxl",
)
SCALES = (
    *MAGNITUDE_SCALES,
    "disagree/disagreement/oppose/opposed/disapprove/dislike/against/negative/unfavorable/"
    "unfavourable/dissatisfied/unsatisfied/unhappy/sad/unlikely/improbable/unimportant/"
    "uncomfortable/ineffective/unhelpful/uninterested/unacceptable/untrue/false/difficult/hard/"
    "detractor/distrust/disappointed/unconcerned/unsafe/unfamiliar "
    "*neutral/neither/undecided/indifferent/mixed/passive/unsure/uncertain/not_sure/no_opinion "
    "agree/agreement/support/favor/favour/approve/like/positive/favorable/favourable/satisfied/"
    "happy/likely/probable/important/comfortable/effective/helpful/interested/acceptable/true/"
    "easy/promoter/trust/concerned/confident/useful/familiar/worried/safe essential/certain",
    "definitely_not/definitely_no no/probably_not/probably_no "
    "*maybe/possibly/unsure/not_sure/might "
    "yes/probably/probably_yes definitely/definitely_yes",
    "never/not_at_all/none_of_the_time almost_never/hardly_ever rarely/rare/seldom/infrequently "
    "occasionally/occasional/several_days/little_of_the_time "
    "*sometimes/some_of_the_time/half_the_time/half_the_days "
    "often/frequently/frequent/regularly/usually/most_of_the_time almost_always/nearly_always "
    "always/constantly/all_of_the_time/all_the_time/every_day/daily",
    "terrible/awful/worst/horrible poor/bad/unsatisfactory/below_average "
    "*fair/average/ok/okay/adequate/acceptable/satisfactory/neutral/neither/medium/moderate "
    "good/above_average great/premium excellent/ideal outstanding/exceptional/best/perfect",
    "*none/no/absent/normal/healthy/asymptomatic/not_at_all minimal/trace/trivial/negligible "
    "mild/slight/minor/light/little/slightly/mildly some/somewhat/partial moderate/moderately/"
    "medium quite/quite_a_bit/fairly/moderately_severe "
    "severe/marked/major/serious/heavy/severely/very/a_lot/very_much/great_deal "
    "extreme/extremely/critical/profound/complete/completely/life_threatening fatal/death/dead",
    "none/no/illiterate primary/elementary middle_school/junior_high "
    "secondary/high_school/highschool/hs/ged/high_school_graduate/hs_graduate/hs_grad "
    "some_college/associate/associates/vocational/junior_college/post_secondary "
    "college/bachelor/bachelors/university/tertiary/undergraduate/higher/college_graduate "
    "master/masters/graduate/postgraduate/post_graduate/postgrad phd/ph_d/doctorate/doctoral",
    "worse/worsened/deteriorated/decrease/decreased/less/declined "
    "*same/unchanged/no_change/stable better/improved/increase/increased/more",
    "too_little/too_few/too_low *about_right/just_right too_much/too_many/too_high",
    "liberal/left *moderate/center/centre/centrist conservative/right",
    "novice/beginner/basic intermediate proficient/advanced expert",
    "freezing cold cool *mild/neutral warm hot",
    "infant/baby child/children teen/teenager/adolescent young/young_adult "
    "adult/middle/middle_aged old/older/senior/elderly",
    "underweight/under normal/healthy overweight/over obese/obesity",
    "freshman sophomore junior senior",
    "bronze silver gold platinum",
    "easy/simple *medium/moderate/normal hard/difficult",
    "loss/lose/lost/defeat *draw/tie/tied win/won/victory",
)
INTENSITIES = {
    **dict.fromkeys(("extremely", "completely", "totally", "entirely", "absolutely"), 3),
    **dict.fromkeys(("very", "strongly", "strong", "highly", "much", "extra", "x", "far"), 2),
    **dict.fromkeys(("definitely", "really"), 2),
    **dict.fromkeys(("quite", "mostly", "pretty"), -1),
    **dict.fromkeys(("moderately", "fairly", "rather"), -2),
    **dict.fromkeys(("somewhat", "partly", "partially", "tend", "lean"), -3),
    **dict.fromkeys(("slightly", "mildly", "little", "bit"), -4),
}
INTENSITY_STEP = 0.1


def contradicts_rating_scale(levels: Sequence[str], *, allow_decreasing: bool = True) -> bool:
    """Whether the scales that rank the most levels all find them non-monotonic.

    With ``allow_decreasing=False``, a decreasing order of magnitudes (High < Low) is also a
    contradiction. Other scales have no inherent direction (Better < Same < Worse).
    """
    labels = [_normalize_label(level) for level in levels]
    rankings = [_rank_labels(labels, scale) for scale in _parse_scales()]
    # Distinct ranks break ties: "very" alone would rank "very sad" and "very happy" equally.
    coverages = [(len(ranks), len(set(ranks))) for ranks in rankings]
    best_coverage = max(coverages)
    best_rankings = {i: x for i, x in enumerate(rankings) if coverages[i] == best_coverage}
    if any(ranks == sorted(ranks) for ranks in best_rankings.values()):
        return False
    is_magnitude = min(best_rankings) < len(MAGNITUDE_SCALES) and 2 * best_coverage[0] > len(levels)
    if is_magnitude and not allow_decreasing:
        return True
    return not any(ranks == sorted(ranks, reverse=True) for ranks in best_rankings.values())


@functools.cache
def _parse_scales() -> list[dict[str, int]]:
    """Map each scale's phrases, longest first, to their signed distance from its midpoint."""
    scales = []
    for scale in SCALES:
        steps = scale.split()
        midpoint = next((i for i, step in enumerate(steps) if step.startswith("*")), 0)
        ranks = {
            _normalize_label(phrase): i - midpoint
            for i, step in enumerate(steps)
            for phrase in step.split("/")
        }
        scales.append(dict(sorted(ranks.items(), key=lambda item: -item[0].count(" "))))
    return scales


def _normalize_label(level: str) -> str:
    """Return lower-case words padded with spaces, so that a substring match is a word match."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", re.sub("['\u2019]", "", level))
    return f" {' '.join(re.findall(r'[^\W_]+', spaced.casefold()))} "


def _rank_labels(labels: Sequence[str], scale: Mapping[str, int]) -> list[float]:
    """Return the ranks of the labels that are on the scale."""
    ranks = {x: rank for x in labels if (rank := _rank_label(x, scale)) is not None}
    if len(ranks) == 2:
        # Only the endpoints have words, as in "Poor", "2", "3", "Excellent".
        ranks |= dict.fromkeys((x for x in labels if x.strip().isdigit()), sum(ranks.values()) / 2)
    return [ranks[label] for label in labels if label in ranks]


def _rank_label(label: str, scale: Mapping[str, int]) -> float | None:
    if " neither " in label or " nor " in label:
        return scale.get(" neither ")
    if re.search(" (?:no (?:answer|response|data)|not applicable|dont know) ", label):
        return None
    ranks = []
    for phrase, rank in scale.items():
        if phrase in label:
            ranks.append(rank)
            label = label.replace(phrase, " ")
    if not ranks:
        return None
    # "Lower middle" and "mild to moderate" lie between their parts.
    mean_rank, modifiers = sum(ranks) / len(ranks), label.split()
    intensity = next((INTENSITIES[word] for word in modifiers if word in INTENSITIES), 0)
    if "not" in modifiers:
        # "Not at all likely" < "not likely" < "not very likely"
        mean_rank = -mean_rank
        intensity = 3 if "all" in modifiers else -1 if len(modifiers) > 1 else 0
    if " less than " in label or "below" in modifiers or "some" in modifiers:
        return mean_rank - 0.5
    if "above" in modifiers:
        return mean_rank + 0.5
    return mean_rank + INTENSITY_STEP * intensity * ((mean_rank > 0) - (mean_rank < 0))
