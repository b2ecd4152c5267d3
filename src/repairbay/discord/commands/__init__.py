"""The subcommands of `/repairbay`, which are the same in every game."""
