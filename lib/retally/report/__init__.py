"""What a notebook calls to show a table, a figure or a verdict."""

from retally.report.parameters import number, whole
from retally.report.report import Report

__all__ = ["Report", "number", "whole"]
