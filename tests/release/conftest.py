from tests.release.world import proxy, world

__all__ = ["proxy", "world"]
