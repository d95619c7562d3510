%YAML 1.1
---
version: https://codecheck.org.uk/spec/config/1.0/

# `make reports` recreates these files, and `retally verify --rerun` compares the numbers.
# The entries for a codechecker and a certificate are theirs to add.
manifest:
  - file: reports/claims.csv
    comment: Every claim's verdict. Rows marked as timing depend on the machine.
  - file: reports/pairwise/tables/headlines.csv
    comment: The three headline accuracies, printed and replicated.
  - file: reports/pairwise/tables/audit.csv
    comment: The lattice audit of the printed grids.
  - file: reports/pairwise/tables/table-07.csv
    comment: The paper's Table 7 beside ours; Tables 6 to 11 are exported alike.
  - file: reports/pairwise/figures/lattice.png
    comment: The printed cells against their lattice.
  - file: reports/pairwise/comparisons.csv
    comment: Each comparison behind the pairwise verdicts, under each reading.
  - file: reports/text/comparisons.csv
    comment: The same for the text paper. Rows marked as timing depend on the machine.
  - file: reports/dynamic/comparisons.csv
    comment: The same for the several-databases paper.
  - file: reports/discovery/comparisons.csv
    comment: The same for the knowledge-discovery paper.

paper:
  title: "retally: four papers on ensembles and knowledge discovery, re-run"
  authors:
    - name: The retally contributors
