"""The search's tuning numbers, step by step.

Those that a recipe can set are the operators' parameters, and the weights of bends stand in their
table. Nats here only steer guessing: `Prior` prices formulas. Where one of a tuple is drawn, a repeat
doubles its chance.
"""

import math

# Regimes. Errors below the share PRECISE of the variance are a flaw in the form and not noise.
PRECISE, ROUGH, LONGEST_LAW = 1e-6, 0.02, 36
FLAW, FLAW_IF_ROUGH = 0.12, 0.25  # the share of the error that one more fragment must fit
CHANCE_GAIN = 14  # what the best of many fragments explains of pure noise, in rows
DIAGNOSES, DIAGNOSTIC_INSERTIONS = 3, 3  # of each best form

# Effort. A few rows can tell few forms apart, and a few columns need few fragments.
LEAST_EFFORT, ROWS_FOR_FULL_EFFORT = 0.1, 40
BREADTH_BY_COLUMNS = {1: 0.34, 2: 0.5}
EMPIRICAL_PARENTS = 0.6  # the share of them that a table without a law gets
EARLY_TURNS, FACTORS_REST, TERMS_REST = 6, 0.75, 0.55  # under noise, a rest's chance after so many steps
NOISY_ROWS, RELATIVE_VIEW_CHANCE = 256, 0.45
DISSENT_IF_EXACT = 0.5
MASKED_ROWS = 6  # the more rows past these, the less an outlier can hide by bending a fit

# Complexity: a form's nodes, with more for what imitates other forms easily.
FUNCTION_COMPLEXITY, NESTED_FUNCTION_COMPLEXITY = 2, 5
FITTED_POWER_COMPLEXITY, HIGH_POWER, COMPLEXITY_A_FREEDOM = 3, 4, 2
MOST_COMPLEX_IF_NOISY = 160
# Without noise a wrong form can be patched for ever, so the limit starts low and rises with each step taken.
COMPLEXITY_A_COLUMN, FEW_COLUMNS = 4, 6
FIRST_ALLOWANCE, ALLOWANCE_A_TURN, LAST_ALLOWANCE = 12, 0.2, 40
STRANGERS_A_DOMINATOR = 8  # better forms with other families of functions, that count as one with the same

# Atoms.
USAGE_SHARE, FOCUS, RELEVANCE_SCATTER = 0.75, 10, 0.5  # in the chance of each column
SMALL_EXPRESSIONS = 24
PEAK_SHARE, FUNCTIONS_UP_TO, OFFSETS_UP_TO, COSINES_UP_TO, PAIRS_UP_TO = 0.15, 0.35, 0.5, 0.66, 0.9
ATOM_FUNCTIONS = ("sin", "cos", "cos", "log", "log", "sin", "tan", "tanh", "exp")
COMPARABLE, PLAIN_LOG_SIZES = 10, (-1, 2)  # sizes that may need no coefficient
AS_IT_IS_CHANCE, PLUS_CHANCE, GAUSSIAN_CHANCE = 0.7, 0.25, 0.6
PAIR_WEIGHT, PEAK_WIDTH, EXPONENT_SIZE, ANGLE_SIZE = (0, 0.5), (-2.2, 0.7), (0, 0.7), (0.7, 0.5)  # log-normal
MOST_INDICES, INDEX_CHANCE, LEAST_INDEX_POWER = 3, 0.7, 0.2
MHC_WEIGHT, INDEX_WEIGHT, EXPRESSION_WEIGHT = 2, 3, 0.35  # against 1 for the columns together
MHC_EVENNESS, MHC_LEADERS = 0.4, 3

# Substitutions.
MOST_SURFACE_COLUMNS, SURFACE_ROWS_A_COLUMN = 12, 20
SURFACE_SHARPNESSES, SURFACE_RIDGES = (0.1, 0.5), (1e-7, 1e-3)
SUBSTITUTION_MISFIT, SUM_OVER_PRODUCT, NEARLY_ONE = 0.05, 0.6, 0.15
SUBSTITUTION_WEIGHT = 1.0

# Fragments.
WIDTH_CHANCES = (0.25, 0.35, 0.25, 0.15)  # of one atom, two, three and four
POWER_PERCENTAGES, TASTES_FOR_POWERS = (44, 28, 12, 7, 2, 1.5, 2, 1.5, 1, 1), (0, 0, 0.5, 2)
LIKE_RATIO_SHARE, BEND_EVENNESS = 0.25, 0.6
ROUND_CHANCE, ROUND_COEFFICIENTS = 0.6, (1, 1, 1, 1, 1, 1, 2, 0.5, 2 * math.pi, 0.5 / math.pi)
ATOM_NATS, FITTED_NATS = 1, 2.5
# The share of a library that is not bent.
PLAIN_FACTORS, PLAIN_INSERTIONS = 0.05, 0.5
PLAIN_TERMS, PLAIN_TERMS_IF_NARROW = (0.95, 0.95, 0.7, 1.0), (0.95, 0.95, 0.7, 0.1)

# Assembling. A wrong form's errors are not noise, so simplicity counts as if there were PURSUIT_ROWS at most.
BEAM, PURSUIT_ROWS, MOST_CELLS_IN_DOUBLE = 10, 60, 250_000
MOST_FREE_COLUMNS, ROWS_A_POWER, BY_SIZE_CHANCE = 16, 3, 0.5
ROUND_POWERS = (1, -1, 0.5, -0.5, 2, -2, -4)
ROUNDED_SHORTLIST, ROUNDED_GUESSES, ROUNDED_SIMPLICITY = 300, 12, 0.5
TRANSFORM_WEIGHTS = {"y": 6, "1/y": 3, "y^2": 3, "1/y^2": 1.5, "sqrt": 0.7, "cbrt": 0.4}
TRANSFORM_WEIGHTS |= {"log": 1.5, "exp": 0.5, "sin": 3, "cos": 4, "tan": 1, "atanh": 1}
RATIO_SHARE, LEAST_COVERED = 0.3, 0.9
FLAT_SLOPE, FLAT_QUANTILE = 0.1, 0.2  # limit a row's weight where a transform is flat
STRAIGHTENED_ROWS, STRAIGHTENED_KEPT = 256, 6

# Subproblems. Of several cuts, that one is taken whose size is largest for a power of its columns.
BEST_HOST_CHANCE, CUTS, STRAIN_POWER, OUTER_BIAS = 0.5, (2, 6, 16), 1.5, 1.5
BY_COLUMNS_CHANCE, CUT_FITTED_CHANCE, CUT_EXACT_CHANCE = 0.6, 0.8, 0.3

# Ratios of polynomials. A trial's work is the square of its monomials plus TRIAL_WORK.
HIGHEST_DEGREE, MOST_MONOMIALS, MONOMIALS_A_ROW, NEARLY_ROUND = 5, 90, 0.4, 0.05
RATIONAL_FUNCTIONS, UNBENT_WEIGHT = {"cos": 6, "sin": 3, "exp": 2, "log": 2, "tan": 1}, 16
RATIONAL_TRANSFORMS = {"y": 6, "y^2": 5, "cos": 1.5, "sin": 1, "log": 0.5, "exp": 0.5, "atanh": 0.5}
RATIONAL_WORK, TRIAL_WORK = 80_000, 20

# Textbook curves. With NARROW columns or fewer, a curve in one of them is likely to be most of the answer.
NARROW, PARENT_READ_CHANCE, CURVES_REST, CURVES_AFRESH = 2, 0.5, 0.5, 0.2
MOST_COMPONENTS, COMPONENT_CONSTANTS = 8, 3  # of one kind at a time; the constants that each must pay for

# Growing.
GROWTH_ROWS, EMPIRICAL_GROWTH_ROWS = 2, 12  # times the operator's `rows`
MOST_PLACES, FRAGMENTS_A_PLACE, MOST_NEW_TERMS = 8, 2, 5
TELLING_ROWS, INSERTION_SIMPLICITY = 40, 0.7
BENDING_POWERS, SAFE_BEND, SAFE_EXPONENT = (-1.0, -1.0, -0.5, -0.5, 0.5, 2.0, -2.0), 0.8, 3

# Editing. editing/mutation.py explains the patterns; the numbers beside them are their weights.
CHANGES = {"new": 20, "x": 8, "c": 4, "part": 12, "first": 6, "donor": 8}
CHANGES |= {"f(first)": 8, "op(first, second)": 6, "op(second, first)": 2}
CHANGES |= {"f(old)": 12, "f(c*old)": 4, "c*f(new)": 4, "old^one": 2}
CHANGES |= {"c*old": 2, "one*old": 6, "old + zero": 6, "old + c": 2, "zero + one*old": 2}
CHANGES |= {"old + zero*new": 16, "old*(1 + zero*new)": 8}
CHANGES |= {"old*new": 12, "old/new": 8, "old + new": 6, "old - new": 4, "new/old": 2}
EXPRESSIONS = {"x": 24, "f(x)": 10, "f(c*x)": 6, "op(x, x)": 6, "x + c": 2, "f(new)": 4, "op(new, new)": 4}
EXPRESSIONS |= {"twin": 3, "part": 4, "f(c*part)": 3, "donor": 4}
PRIMITIVE_WEIGHTS = {"mul": 8, "exp": 6, "tanh": 3, "atan": 1}  # for `f` and `op`
PRIMITIVE_WEIGHTS |= dict.fromkeys(["pow", "min", "max", "tan", "asin", "acos", "abs"], 0)
USUAL_WEIGHT, CONSTANT_REACH, NEARLY_ZERO = 4, 4.0, 0.01
PLAIN_NODES = {"add", "sub", "mul", "div", "square", "sqrt"}  # any other counts as a function

# A pool. It tells losses apart that differ by LEVEL_NATS, and holds programs of up to POOL_WIDTH nodes.
BROOD, POOL_WIDTH, MEMBERS_A_SIZE, LEVEL_NATS = 600, 56, 20, 0.5
EXACT_LOSS = 1e-25  # a share of the target's mean square
ROUGH_FIT, CLOSE_FIT = (10, 1e-2), (25, 1e-4)
WHOLE_SIZE, PART_SIZE, CURVE_SIZE, SIZE_LUCK = 17, 12, 9, 0.2  # of the parents that a pool favours
SIZE_SCATTER, ANY_SIZE, GREED = 0.35, 0.02, 3  # around that size; the power of a rank that lowers a chance

# The editor's work, in broods.
GENERATIONS_WITHOUT_BROODS, BROODS_A_GENERATION, BROODS_IF_NOISY = 2, 6, 3
PART_BROODS, SHORTENING_BROODS, CURVE_EFFORT, AFRESH_CHANCE = 6, 4, 2, 0.65
FUNCTIONS_OF_A_PIECE_UP_TO, PARTS_UP_TO = 0.3, 0.65  # of a uniform draw; the rest is for the whole
MOST_PIECES, ON_ONE_CURVE = 4, 0.04  # those tested for a curve; its roughness, as a share of its spread
LEAF_DRAWS, PIECES_CHANCE, PIECES, DRAWS_A_PIECE = 100, 0.5, 2, 40
MOST_NOISY_ROWS, EDITED_ROWS = 64, 96  # for a pool; for refining its finds

# Choosing parents.
USUAL_COMPLEXITY, SMALL_COMPLEXITY, COMPLEXITY_SCATTER, COMPLEXITY_PULL = 19, 3, 0.5, 2
EXHAUSTING_VISITS = 4  # without noise, a form then makes room for others
PARENT_LUCK, LEADER_LUCK, BEST_PARENT_CHANCE = 0.5, 0.7, 0.15

# Refining. A fit is its iterations and its tolerance; a long form without a law gets brief ones.
REMEMBERED_BLOCKS = 2048
HIGHEST_POWER, NEGLIGIBLE_POWER = 60, 1e-3
RETRIAL_CHANCE = 0.3  # each trial of a skeleton multiplies its chance of another by this
FREEDOMS_IF_NOISY, FREEDOMS_IF_EXACT = (0, 1, 2, 3), (1, 2, 3, 3)
MOST_NEW_POWERS = 36  # with more, a fit is slow and seldom finds its way
HEAT_FIT, HEAT_ROWS, FINALISTS_A_PLACE = (5, 1e-2), 128, 4
TRIAL_FIT, BRIEF_TRIAL_FIT, FINAL_FIT, BRIEF_FINAL_FIT = (30, 3e-3), (5, 5e-3), (25, 1e-4), (8, 1e-3)
SAME_LOSS, NEARLY_EXACT = 3e-4, 1e4  # a share of the loss; a multiple of the loss that rounding leaves
FLAT_LOG_SIZE = -2.5  # of an argument that a function such as `sin` hardly bends
DIVISOR_LENGTH, POWER_LENGTH = 0.3, 0.7  # in regrouping

# Snapping.
SNAPPING_ROUNDS, SNAP_DEVIATIONS = 3, 2
COARSE_SNAP_IF_NOISY, COARSE_SNAP_IF_EXACT, COARSE_ROWS, COARSE_POWER_ERROR = 0.25, 0.9, 20, 0.03
HIGHEST_EXACT_POWER, RAREST_FRACTION_NATS = 14, 4.0

# Finishing.
MOST_NATS_SAVED = 20  # by a shorter spelling
RESPELLING_ROWS, RESPELLING_MONOMIALS, MOST_PICKED = 64, 300, 6
