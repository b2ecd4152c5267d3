"""The repair and downtime desk for tabletop role-playing games."""

from repairbay.core.errors import BadInput, Refused, RepairbayError
lazy from repairbay.campaign.campaign import Campaign

# Imports are most of a command's run time, so they are deferred until the CLI has installed its Ctrl-C handler.
lazy from repairbay.campaign.factory import load, new, open

__all__ = ["BadInput", "Campaign", "Refused", "RepairbayError", "load", "new", "open"]
