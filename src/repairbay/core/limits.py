"""Input limits. Each is far above real play, and bounds the time or memory that one command can take."""

MAX_UNITS = 1_000
MAX_DICE = 100  # in one roll
MAX_ROSTER_BYTES = 5_000_000
MAX_NUMBER = 1_000_000
MAX_MODIFIER = 100  # in absolute value
MAX_MINUTES = 100 * 365 * 24 * 60
MAX_NAME_LENGTH = 80
MAX_TEXT_LENGTH = 500
MAX_LIST_LENGTH = 1_000
MAX_DECIMAL_PLACES = 6  # so that a float up to MAX_NUMBER round-trips to the decimal that was entered
MAX_REPLAYED_ENTRIES = 1_000  # for one undo or ambush

# Spreadsheets
MAX_SHEET_BYTES = 5_000_000
MAX_UNPACKED_BYTES = 20_000_000
MAX_SHEET_ROWS = 5_000
MAX_SHEET_COLUMNS = 200
MAX_WORKBOOK_CELLS = 100_000
MAX_HEADER_ROWS = 50  # searched for the header

# Odds
MAX_CHECKS = 20_000
MAX_TRANSITIONS = 1_000_000
MAX_FRACTION_DIGITS = 20_000
MAX_COMPARED_JOBS = 12

# Plans
MAX_THINK_SECONDS = 600
MAX_PLAN_PERIODS = 5_000
MAX_TRACKS = 400
MAX_TRACK_POINTS = 20_000  # missing on one track, when the plan has no horizon
MAX_TOTAL_POINTS = 100_000
MAX_TRACK_STATES = 50_000
MAX_PLAN_EFFECTS = 1_000_000
MAX_AUTO_CHECKS = 5_000
