"""Which proxy a request goes through, reading the variables as curl does.

Neither httpx nor urllib reads address ranges in `no_proxy`.
"""

import ipaddress
import re
import urllib.request


def proxy_for(scheme: str, host: str, port: int | None) -> str | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    exceptions = re.findall(r"[^,\s]+", proxies.get("no", "").lower())
    if not proxy or any(_covers(entry, host.lower().rstrip("."), port) for entry in exceptions):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def without_login(proxy: str) -> str:
    return re.sub(r"//.*@", "//", proxy)


def _covers(entry: str, host: str, port: int | None) -> bool:
    if entry.count(":") == 1 or "]:" in entry:
        entry = entry.removesuffix(f":{port}")
    try:
        network = ipaddress.ip_network(re.sub(r"[][]", "", entry), strict=False)
        return ipaddress.ip_address(host) in network
    except ValueError:
        domain = entry.lstrip("*").strip(".")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
