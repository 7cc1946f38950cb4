"""From sound and AIS to a belief: matching contacts to AIS vessels, each source's mass, and their combination."""
