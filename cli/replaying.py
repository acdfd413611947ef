"""The settings that go with a simulated X."""


def replay_settings(url: str) -> dict[str, str]:
    """Return the settings that point a crawl at `url`, for free. They also keep a real token away from it."""
    return {
        "x_url": url,
        "x_bearer_token": "replay",
        "x_price_post": "0",
        "x_price_user": "0",
        "x_price_follow": "0",
    }
