"""What kubelet accepts: its configuration's fields, its flags, and the rules across them."""
