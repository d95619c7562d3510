import re

from retally import paths
from retally.publish.lab import ReadOnlyReports
from retally.publish.notebooks import chosen_keys, read_cells


def test_reports_open_read_only_and_notebooks_do_not(study):
    manager = ReadOnlyReports(root_dir=str(study.folder))
    assert manager.is_writable("notebooks/forests.ipynb")
    assert not manager.is_writable("reports/forests/report.ipynb")
    assert not manager.is_writable("reports/claims.csv")


def test_the_start_page_links_every_notebook_and_report():
    (page,) = read_cells(paths.shipped() / paths.START_PAGE)
    places = "notebooks/{}.ipynb", "notebooks/your-data/{}.ipynb", "reports/{}/report.ipynb"
    links = set(re.findall(r"\]\((.*?)\)", page["source"]))
    assert links == {place.format(key) for key in chosen_keys() for place in places}
    assert all((paths.shipped() / link).is_file() for link in links)
