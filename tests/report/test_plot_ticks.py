import matplotlib.pyplot as plt
import pytest

from retally.report.plots import line_panels


@pytest.mark.parametrize(("log", "ticks"), [("x", [30, 596, 954]), ("", [30, 596, 794, 954])])
def test_a_tick_stands_at_each_x_unless_a_logarithmic_axis_crowds_it(log, ticks):
    line = dict.fromkeys([954, 30, 596, 794], 0.5)
    figure = line_panels({"": {"line": line}}, "x", "y", log=log)
    plt.close(figure)
    assert figure.axes[0].get_xticks().tolist() == ticks
