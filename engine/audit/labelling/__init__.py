"""`label --by-case`: a draw of whole cases, and what whoever labels them is shown."""
