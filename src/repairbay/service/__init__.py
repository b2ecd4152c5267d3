"""Remote access to a campaign: permissions, idempotency, previews and the analysis process pool."""
