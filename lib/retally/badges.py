"""How a verdict looks: always a sign and a word, so that colour is never the only cue."""

MARKS = {
    "supported": "✓",
    "contradicted": "✗",
    "negligible": "≈",
    "inconclusive": "?",
    "not testable": "–",
}
COLOURS = {
    "supported": "#00714f",
    "contradicted": "#b23c00",
    "negligible": "#5b4a9e",
    "inconclusive": "#7a5c00",
    "not testable": "#5c5c5c",
}
DARK_COLOURS = {
    "supported": "#5fd3a6",
    "contradicted": "#ff9466",
    "negligible": "#b9a8ff",
    "inconclusive": "#e3c04f",
    "not testable": "#b0b0b0",
}
OUTCOMES = {
    "supported": "held",
    "contradicted": "did not replicate",
    "negligible": "no real gain",
    "inconclusive": "undecided",
    "not testable": "not testable",
}
"""The words for each verdict in a summary."""
