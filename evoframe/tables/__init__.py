"""From a file to named columns of numbers, and back to CSV."""

from evoframe.tables.files import read_table
from evoframe.tables.reading import Reading
from evoframe.tables.table import Table
from evoframe.tables.writing import csv_lines

__all__ = ["Reading", "Table", "csv_lines", "read_table"]
