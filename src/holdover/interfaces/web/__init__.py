"""The page that `holdover serve` shows at /: its files, the routes that only it needs, and signing in."""
