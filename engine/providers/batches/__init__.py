"""The batch APIs of providers: what to send, and what their replies mean."""
