"""Events as protobuf frames."""
