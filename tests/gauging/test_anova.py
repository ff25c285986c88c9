import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from wiperqc.gauging.anova import gauge_rr


def study(seed, parts=10, rigs=3, takes=3, deviations=(2.0, 0.6, 0.4, 0.5)):
    rng = np.random.default_rng(seed)
    shapes = (parts, 1, 1), (1, rigs, 1), (parts, rigs, 1), (parts, rigs, takes)
    values = 50 + sum(rng.normal(0, deviation, shape) for deviation, shape in zip(deviations, shapes, strict=True))
    part, rig, _ = np.indices(values.shape).reshape(3, -1)
    return pd.DataFrame({"value": values.ravel(), "part": part, "rig": rig})


def analysed(table):
    return gauge_rr(*(table[name].to_numpy() for name in table))


@pytest.mark.parametrize("kept", [1.0, 0.9])
def test_known_variances_are_recovered_even_with_takes_missing(kept):
    found = [analysed(study(seed, takes=4).sample(frac=kept, random_state=0)) for seed in range(400)]
    variances = np.mean([np.square([each.repeatability, each.reproducibility, each.part]) for each in found], axis=0)
    assert variances == pytest.approx([0.5**2, 0.6**2 + 0.4**2, 2.0**2], rel=0.07)


@pytest.mark.parametrize(("interaction", "formula"), [(0.6, "C(part) * C(rig)"), (0, "C(part) + C(rig)")])
def test_the_table_and_its_components_agree_with_statsmodels(interaction, formula):
    table = study(3, deviations=(2, 0.6, interaction, 0.5))
    found, full = analysed(table), anova_lm(ols("value ~ C(part) * C(rig)", table).fit())
    assert [(each.freedom, each.squares) for each in found.sources] == [
        pytest.approx(row) for row in zip(full.df, full.sum_sq, strict=True)
    ]
    assert found.sources[2].p == pytest.approx(full["PR(>F)"].iloc[2]) and found.is_pooled == (not interaction)
    part, rig, below, take = anova_lm(ols(f"value ~ {formula}", table).fit()).mean_sq.iloc[[0, 1, 2, -1]]
    grr, spread = take + (rig - below) / 30 + (below - take) / 3, (part - below) / 9
    assert found.percent_grr == pytest.approx(100 * np.sqrt(grr / (grr + spread)))
    assert found.categories == int(1.41 * np.sqrt(spread / grr))


def test_one_rig_has_no_reproducibility_and_a_constant_has_no_assessment():
    found = analysed(study(0, rigs=1, deviations=(2, 0, 0, 0.1)))
    assert (found.reproducibility, found.assessment, len(found.sources)) == (0, "acceptable", 2)
    assert analysed(study(0).assign(value=0.1)).assessment == "no variation"
    assert analysed(study(0, takes=1)) is analysed(study(0, parts=1)) is None
