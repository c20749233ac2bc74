"""Just enough of Kubernetes' protobuf encoding to wrap and unwrap messages."""

MEDIA_TYPE = "application/vnd.kubernetes.protobuf"
_MAGIC = b"k8s\0"


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes((*encoded, number))


def head(number: int, length: int) -> bytes:
    """What comes before a field's text or message."""
    return _varint(number << 3 | 2) + _varint(length)


def field(number: int, content: bytes | int) -> bytes:
    return _varint(number << 3) + _varint(content) if isinstance(content, int) else head(number, len(content)) + content


def envelope_head(api_version: str, kind: str, length: int) -> bytes:
    return _MAGIC + field(1, field(1, api_version.encode()) + field(2, kind.encode())) + head(2, length)


def message_of(envelope: bytes) -> bytes:
    """The second field, which follows the type."""
    at, content = len(_MAGIC), b""
    for _ in range(2):
        at, length, shift = at + 1, 0, 0
        while True:
            length, shift, at = length | (envelope[at] & 127) << shift, shift + 7, at + 1
            if envelope[at - 1] < 128:
                break
        content, at = envelope[at : at + length], at + length
    return content
