"""`reconcile`: the ledger held against a provider's usage export."""
