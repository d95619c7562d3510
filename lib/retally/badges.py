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
