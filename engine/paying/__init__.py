"""The one path by which anything is paid for."""
