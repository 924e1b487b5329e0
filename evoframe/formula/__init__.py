from evoframe.formula.formula import Formula as Formula
from evoframe.formula.parsing import parse as parse
from evoframe.formula.parsing import parse_with_parameters as parse_with_parameters
from evoframe.formula.printing import write as write
from evoframe.formula.sizes import size as size
from evoframe.formula.tidy import tidy as tidy
