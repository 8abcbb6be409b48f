"""An offline copy of the site. Workers import from here too, so this file imports nothing."""
