"""Everything that nodeyard stores in AWS and on Nodes. These formats are released, and only gain fields."""
