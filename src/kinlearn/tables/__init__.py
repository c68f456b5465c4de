"""From files to typed columns, and from columns to features."""
