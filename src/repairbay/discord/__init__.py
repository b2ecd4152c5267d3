"""The Discord bot, which requires the optional extra `discord`."""
