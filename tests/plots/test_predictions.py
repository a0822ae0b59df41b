"""Plots of a fit or its effects show the values that the prediction tools compute."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import LineCollection, PolyCollection

from catreg import *


def get_lines(ax):
    return {x.get_label(): x for x in ax.lines if not x.get_label().startswith("_child")}


def get_areas(ax):
    return [x for x in ax.collections if isinstance(x, PolyCollection)]


def get_error_bars(ax):
    collections = [
        x for x in ax.collections if isinstance(x, LineCollection) and x.get_gid() != "rug"
    ]
    return [np.array(x.get_segments()) for x in collections]


def get_edges(area, xs):
    """The lower and upper edge at each x."""
    x, y = area.get_paths()[0].vertices.T
    return np.array([[f(y[np.isclose(x, at)]) for at in xs] for f in (min, max)])


def test_a_fit_is_drawn_at_the_values_in_others(women):
    (ax,) = plot(women, "hincome", {"children": "absent"}, n_x_values=15).axes
    grid = expand_grid(hincome=np.linspace(1, 45, 15), children=["absent"])
    expected = predict(women, grid, type="probs")
    assert list(get_lines(ax)) == list(expected)
    for outcome, line in get_lines(ax).items():
        assert line.get_xdata() == pytest.approx(grid["hincome"])
        assert line.get_ydata() == pytest.approx(expected[outcome])
    assert (ax.get_title(), ax.get_xlabel()) == ("children = absent", "hincome")


def test_other_factors_are_at_their_first_level_as_in_r(women):
    assert women.plot("hincome").axes[0].get_title() == "children = absent"
    assert women.plot("children", digits_main=3).axes[0].get_title() == "hincome = 14.8"


def test_a_factor_gets_points_and_bars(women):
    effect = Effect("children", women)
    (ax,) = plot(effect, style="lines").axes
    assert [x.get_text() for x in ax.get_xticklabels()] == ["absent", "present"]
    assert not get_areas(ax)
    for (outcome, line), segments in zip(get_lines(ax).items(), get_error_bars(ax), strict=True):
        assert line.get_ydata() == pytest.approx(effect.prob[outcome])
        assert segments[:, 0, 1] == pytest.approx(effect.lower_prob[outcome])
        assert segments[:, 1, 1] == pytest.approx(effect.upper_prob[outcome])


def test_a_number_that_the_formula_makes_a_factor_gets_points():
    fit = multinom("vote ~ factor(political.knowledge)", data("BEPS"))
    (ax,) = plot(fit, "political.knowledge").axes
    assert [x.get_text() for x in ax.get_xticklabels()] == ["0", "1", "2", "3"]
    assert not get_areas(ax)


def test_a_date_gets_a_date_axis():
    frame = data("Arthritis")
    frame["born"] = pd.Timestamp("1988-01-01") - pd.to_timedelta(365 * frame["Age"], "D")
    (ax,) = plot(polr("Improved ~ born", frame), "born").axes
    assert "1940" in [x.get_text() for x in ax.get_xticklabels()]


def test_the_full_model_has_a_panel_for_each_pair_of_levels(arthritis):
    figure = plot(arthritis, "Age", by=["Sex", "Treatment"])
    cells = expand_grid(Sex=["Female", "Male"], Treatment=["Placebo", "Treated"])
    for ax, cell in zip(figure.axes, cells.to_dict("records"), strict=True):
        ages, plotted = get_lines(ax)["Marked"].get_data()
        grid = pd.DataFrame({"Age": ages, **cell})
        assert plotted == pytest.approx(predict(arthritis, grid, type="probs")["Marked"])
    assert [ax.get_title() for ax in figure.axes[:2]] == ["Sex = Female", "Sex = Male"]
    right_labels = [text.get_text() for ax in figure.axes for text in ax.texts]
    assert right_labels == ["Treatment = Placebo", "Treatment = Treated"]


def test_several_values_in_others_make_panels(women):
    figure = plot(women, "children", {"hincome": [10, 30]})
    assert [ax.get_title() for ax in figure.axes] == ["hincome = 10", "hincome = 30"]


def test_a_fit_alone_shows_each_predictor(arthritis):
    assert [ax.get_xlabel() for ax in plot(arthritis).axes] == ["Sex", "Treatment", "Age"]


def test_an_effect_has_a_panel_for_each_outcome_and_condition(women):
    effect = Effect(["children", "hincome"], women)
    figure = plot(effect)
    cells = expand_grid(outcome=effect.y_levels, children=["absent", "present"])
    for ax, (outcome, children) in zip(figure.axes, cells.to_numpy(), strict=True):
        rows = effect.x["children"] == children
        xs = effect.x["hincome"][rows]
        curve = np.interp(xs, *get_lines(ax)[outcome].get_data())
        assert curve == pytest.approx(effect.prob[outcome][rows])
        limits = effect.lower_prob[outcome][rows], effect.upper_prob[outcome][rows]
        assert get_edges(get_areas(ax)[0], xs) == pytest.approx(np.array(limits))
    assert len({ax.get_ylim() for ax in figure.axes}) == 1


def test_the_spline_through_five_points_follows_the_model(women):
    (ax,) = plot(Effect("hincome", women), multiline=True).axes
    x, plotted = get_lines(ax)["fulltime"].get_data()
    exact = Effect("hincome", women, xlevels={"hincome": x}).prob["fulltime"]
    # Less than the width of the line.
    assert plotted == pytest.approx(exact, abs=2e-3)
    (ax,) = plot(Effect("hincome", women), multiline=True, use_splines=False).axes
    assert len(get_lines(ax)["fulltime"].get_xdata()) == 5


def test_stacked_areas_are_the_cumulative_probabilities(arthritis):
    effect = Effect("Age", arthritis)
    (ax,) = plot(effect, axes={"y": {"style": "stacked"}}).axes
    tops = [get_edges(area, effect.x["Age"])[1] for area in get_areas(ax)]
    assert np.transpose(tops) == pytest.approx(effect.prob.cumsum(axis=1).to_numpy())
    assert [x.get_text() for x in ax.get_legend().get_texts()] == ["Marked", "Some", "None"]


def test_a_stacked_factor_has_bars(arthritis):
    effect = Effect("Sex", arthritis)
    (ax,) = plot(effect, style="stacked").axes
    assert [x.get_height() for x in ax.patches] == pytest.approx(effect.prob.to_numpy().T.ravel())


def test_a_binary_model_has_a_line_for_each_condition(binary_fit):
    effect = Effect(["hincome", "children"], binary_fit, xlevels=20)
    (ax,) = plot(effect, multiline=True).axes
    table = as_data_frame(effect)
    for level, rows in table.groupby("children"):
        assert get_lines(ax)[level].get_ydata() == pytest.approx(rows["fit"])
    assert ax.get_ylabel() == 'Probability of partic != "not.work"'


def test_z_var_overlays_a_condition_within_each_outcome(women):
    figure = plot(Effect(["hincome", "children"], women), lines={"z.var": "children"})
    assert [list(get_lines(ax)) for ax in figure.axes] == [["absent", "present"]] * 3


def test_a_latent_effect_shows_the_thresholds(arthritis):
    (ax,) = plot(Effect("Age", arthritis, latent=True)).axes
    thresholds = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert thresholds == pytest.approx(arthritis.zeta.to_dict())


def test_lists_of_effects_share_a_legend(arthritis):
    effects = predictorEffects(arthritis)
    figure = plot(effects)
    assert len(figure.legends) == 1
    for ax, effect in zip(figure.axes, effects.values(), strict=True):
        assert get_lines(ax)["Some"].get_ydata() == pytest.approx(effect.prob["Some"])
    assert [ax.get_xlabel() for ax in plot(allEffects(arthritis), 2).axes] == ["Treatment"]
    assert plot(effects, rows=3).axes[0].get_gridspec().get_geometry() == (3, 1)


def test_effects_with_different_lines_have_separate_legends(binary_fit):
    figure = plot(predictorEffects(binary_fit))
    assert [ax.get_legend().get_title().get_text() for ax in figure.axes] == ["hincome", "children"]


def test_the_rug_marks_the_observed_values(women):
    def plot_rugs(**options):
        return [x for x in plot(women, "hincome", **options).axes[0].collections if x.get_gid()]

    marks = [segment[0, 0] for segment in plot_rugs()[0].get_segments()]
    assert marks == sorted(set(data("Womenlf")["hincome"]))
    assert not plot_rugs(rug=False)


def test_the_level_sets_the_bands(women):
    def measure_bands(**options):
        (ax,) = plot(women, "hincome", **options).axes
        return [np.diff(get_edges(area, [45]).ravel())[0] for area in get_areas(ax)]

    assert np.all(np.less(measure_bands(conf_level=0.5), measure_bands()))
    assert measure_bands(conf_level=None) == measure_bands(ci_style="none") == []


def test_ggpredict_is_drawn(women):
    table = ggpredict(women, ["hincome [all]", "children"])
    present = plot(table).axes[1]
    rows = table[(table["group"] == "present") & (table["response.level"] == "parttime")]
    assert get_lines(present)["parttime"].get_xdata() == pytest.approx(rows["x"])
    assert get_lines(present)["parttime"].get_ydata() == pytest.approx(rows["predicted"])


@pytest.mark.parametrize("is_plain", [False, True])
def test_a_grid_runs_along_the_variable_with_many_values(women, is_plain):
    values = {"children": ["absent", "present"], "hincome": range(1, 40)}
    grid = expand_grid(values) if is_plain else datagrid(model=women, **values)
    table = predictions(women, newdata=grid)
    absent = plot(table).axes[0]
    rows = table[(table["children"] == "absent") & (table["group"] == "fulltime")]
    assert get_lines(absent)["fulltime"].get_ydata() == pytest.approx(rows["estimate"])


def test_average_slopes_are_rows_of_intervals(women):
    table = avg_slopes(women)
    (ax,) = plot(table).axes
    for (outcome, line), segments in zip(
        get_lines(ax).items(), get_error_bars(ax)[:3], strict=True
    ):
        rows = table[table["group"] == outcome]
        assert line.get_xdata() == pytest.approx(rows["estimate"])
        assert segments[:, :, 0] == pytest.approx(rows[["conf.low", "conf.high"]].to_numpy())


def test_a_plain_table_of_estimates_is_rows_of_intervals(women):
    table = tidy(women, conf_int=True)
    (ax,) = plot(table).axes
    assert ax.lines[0].get_xdata() == pytest.approx(table["estimate"])
    assert ax.get_yticklabels()[1].get_text() == "not.work, hincome"


@pytest.mark.parametrize("tool", [ordAveEffPlot, mnlAveEffPlot])
def test_average_effect_plots_draw_their_table(tool, arthritis):
    table = tool(arthritis, "Age", R=100, plot=False, seed=1)
    assert not pyplot.get_fignums()
    figure = tool(arthritis, "Age", R=100, seed=1)
    for ax, (outcome, rows) in zip(figure.axes, table.groupby("y", observed=True), strict=True):
        assert get_lines(ax)[outcome].get_ydata() == pytest.approx(rows["mean"])
        assert (
            pytest.approx(rows[["lower", "upper"]].values)
            == get_edges(get_areas(ax)[0], rows["s"]).T
        )


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: plot(fit, "hincom"), "Did you mean 'hincome'"),
        (lambda fit: plot(fit, "hincome", {"children": "many"}), "no level 'many'"),
        (lambda fit: plot(fit, "hincome", {"hincome": 3}), "omit it from others"),
        (lambda fit: plot(fit, "hincome", other={}), "Did you mean 'others'"),
        (lambda fit: plot(fit, "hincome", style="stack3d"), "style='stack3d' is not available"),
        (
            lambda fit: plot(fit, "hincome", col="tomato3"),
            "col='tomato3' is not a matplotlib color",
        ),
        (lambda fit: plot(fit, "hincome", ylim=1), "two numbers"),
        (lambda fit: plot(fit, "hincome", style="panels", layout=(1, 2)), "too small for 3"),
        (lambda fit: plot(fit, "children", by={"hincome": range(10)}, ax=1), "one matplotlib Axes"),
        (lambda fit: plot(fit, "hincome", lattice={"key.arg": {"x": 1}}), "lattice.key_arg.x"),
        (lambda fit: plot(update(fit, ". ~ 1")), "no predictor"),
        (lambda fit: plot(avg_slopes(fit, by="children"), style="stacked"), "sums probabilities"),
        (lambda fit: plot(slopes(fit)), "datagrid"),
        (lambda fit: plot(predictions(fit).head(5)), "no unique labels"),
        (lambda fit: plot(coef), "not function"),
    ],
)
def test_invalid_arguments_raise_before_a_figure_opens(women, draw, message):
    with pytest.raises(CatregError, match=message):
        draw(women)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    "options", [{"comparison": "ratio"}, {"comparison": "lnor", "transform": "exp"}]
)
@pytest.mark.parametrize("by", [True, "hincome"])
def test_ratios_are_drawn_against_one(binary_fit, options, by):
    ax = plot(avg_comparisons(binary_fit, variables="children", by=by, **options)).axes[0]
    (guide,) = (line for line in ax.lines if line.get_linestyle() == "--")
    assert list(guide.get_xdata() if by is True else guide.get_ydata()) == [1, 1]


def test_a_single_slope_names_its_variable(women):
    figure = plot(avg_slopes(women, variables="hincome", by="children"))
    assert figure.axes[0].get_ylabel() == "Slope for hincome"


def test_a_fit_can_be_drawn_at_central_values(arthritis):
    ax = plot(arthritis, "Sex", typical="central").axes[0]
    assert ax.get_title() == "Treatment = Placebo, Age = 57"


def test_ticks_and_grays_accept_r_spellings(binary_fit):
    options = {"ticks": {"at": [0.25, 0.5]}, "lines": {"col": "gray50"}}
    ax = plot(Effect("hincome", binary_fit), **options).axes[0]
    assert (ax.get_yticks().tolist(), ax.lines[0].get_color()) == ([0.25, 0.5], "0.5")


def test_default_x_variables_exclude_derived_columns_and_offsets():
    cases = data("Arthritis").assign(decades=lambda d: d.Age / 10)
    fit = polr("Improved ~ decades + Sex + offset(ID / 100)", cases)
    figure = plot(fit, derive={"decades": "Age / 10"})
    assert [ax.get_xlabel() for ax in figure.axes] == ["Sex", "Age"]


def test_a_repeated_argument_raises_type_error(women):
    with pytest.raises(TypeError, match="multiple values for argument 'x_var'"):
        plot(women, "hincome", x_var="children")
    assert not pyplot.get_fignums()
