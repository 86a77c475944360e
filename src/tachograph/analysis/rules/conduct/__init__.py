"""Acting without leave."""
