"""Apply Kubernetes' rules for names. Each function says what is wrong with one, or returns an empty string."""

import re
from functools import lru_cache

from trainrender.findings.wording import shown

KUSTOMIZE_HASH = "-[2456789bcdfghkmt]{10}"  # ends a generated object's name. Its alphabet spells no words

_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_DNS_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_WORD = re.compile("[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")
_WORD_RULE = "up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"


@lru_cache(maxsize=1024)
def dns_label(name: str) -> str:
    """Check an RFC 1123 label, such as a namespace or the name of a container."""
    valid = len(name) <= 63 and "." not in name and _DNS_NAME.fullmatch(name)
    return "" if valid else f"{shown(name)} must be up to 63 of a-z, 0-9 and '-', with a letter or digit at each end"


def service_name(name: str) -> str:
    """Check an RFC 1035 label, which must start with a letter."""
    valid = not dns_label(name) and name[0].isalpha()
    return (
        "" if valid else f"{shown(name)} must be up to 63 of a-z, 0-9 and '-', start with a letter and not end in '-'"
    )


def dns_subdomain(name: str, longest: int = 253) -> str:
    """Check a DNS name, as most objects have."""
    valid = len(name) <= longest and _DNS_NAME.fullmatch(name)
    return "" if valid else f"{shown(name)} must be up to {longest} of a-z, 0-9, '-' and '.', as in a DNS name"


@lru_cache(maxsize=1024)
def qualified_name(name: str) -> str:
    """Check the key of a label or an annotation."""
    prefix, slash, word = name.rpartition("/")
    valid = len(word) <= 63 and _WORD.fullmatch(word) and not (slash and dns_subdomain(prefix))
    return "" if valid else f"{shown(name)} must be {_WORD_RULE}, after an optional prefix such as example.com/"


@lru_cache(maxsize=1024)
def label_value(value: str) -> str:
    """Check the value of a label."""
    valid = not value or (len(value) <= 63 and _WORD.fullmatch(value))
    return "" if valid else f"the label value {shown(value)} must be {_WORD_RULE}"


def domain_path(name: str) -> str:
    """Check a domain with a path, such as a patch's manager."""
    domain, _, path = name.partition("/")
    valid = not dns_subdomain(domain) and re.fullmatch(r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", path)
    return "" if valid else f"{shown(name)} must be a domain and a path, such as example.com/team"


def port_name(name: str) -> str:
    """Check the name of a port."""
    valid = len(name) <= 15 and not dns_label(name) and "--" not in name and re.search("[a-z]", name)
    return (
        "" if valid else f"the port name {shown(name)} must be up to 15 of a-z, 0-9 and single inner '-', with a letter"
    )


def data_key(key: str) -> str:
    """Check a key of a ConfigMap or Secret."""
    valid = re.fullmatch(r"[-._a-zA-Z0-9]{1,253}", key) and key != "." and not key.startswith("..")
    return "" if valid else f"the key {shown(key)} must be up to 253 letters, digits, '-', '_' or '.'"


@lru_cache(maxsize=1024)
def env_name(name: str) -> str:
    """Check the name of an environment variable."""
    valid = name and name.isascii() and name.isprintable() and "=" not in name
    return "" if valid else f"the variable name {shown(name)} must be printable ASCII without '='"


@lru_cache(maxsize=1024)
def relative_path(path: str) -> str:
    """Check a path that must stay inside its volume."""
    valid = not path.startswith("/") and ".." not in path.split("/")
    return "" if valid else f"{shown(path)} must be a relative path without '..'"


def controller_name(name: str) -> str:
    """Check the value of a managedBy field."""
    return domain_path(name) or (f"{shown(name)} must have at most 63 characters" if len(name) > 63 else "")


def ip_address(text: str) -> str:
    """Check an IPv4 or IPv6 address."""
    import ipaddress

    try:
        ipaddress.ip_address(text)
    except ValueError:
        return f"{shown(text)} is not an IP address"
    return ""
