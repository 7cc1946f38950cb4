"""After the mission: passages, levels, selection tables and a page to hand on."""
