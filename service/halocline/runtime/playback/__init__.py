"""`halocline replay --serve`. A mission is read once, in order, and each second is stored; the player only shows them.

So ids, alarms and times do not depend on how a point was reached, and a seek processes nothing.
"""
