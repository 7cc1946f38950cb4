"""Active-sonar echoes: LiT-INN fusion, BETL on a ResNet, and the small network that is bundled."""
