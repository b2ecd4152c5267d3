"""The building blocks of a game: records, commands, dice, the timeline and result types."""
