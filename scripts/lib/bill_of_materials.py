"""Prints a release's bill of materials, as SPDX 2.3.

usage: bill_of_materials.py VERSION RELEASE_DIRECTORY IMAGE_ROOT COMPILED_IN_PACKAGE...
"""

import hashlib
import json
import platform
import re
import subprocess
import sys
import uuid
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import quote

Json = dict[str, object]


def identifier(name: str) -> str:
    return "SPDXRef-" + re.sub(r"[^A-Za-z0-9.]", "-", name)


def package(name: str, version: str, **more: object) -> Json:
    unknown = dict.fromkeys(("downloadLocation", "licenseConcluded", "licenseDeclared", "copyrightText"), "NOASSERTION")
    return {"SPDXID": identifier(name), "name": name, "versionInfo": version, "filesAnalyzed": False, **unknown, **more}


def released_file(path: Path, version: str) -> Json:
    checksum = {"algorithm": "SHA256", "checksumValue": hashlib.sha256(path.read_bytes()).hexdigest()}
    return package(path.name, version, packageFileName=path.name, checksums=[checksum])


def installed_package(name: str) -> Json:
    """Scanners know faults by the source package, which the qualifier `upstream` names."""
    query = ["dpkg-query", "--show", "--showformat=${Version} ${Architecture} ${source:Package}\n", name]
    version, architecture, source = subprocess.check_output(query, text=True).splitlines()[0].split()
    system = platform.freedesktop_os_release()
    qualifiers = f"arch={architecture}&distro={system['ID']}-{system.get('VERSION_ID', 'sid')}&upstream={quote(source)}"
    locator = f"pkg:deb/{system['ID']}/{quote(name)}@{quote(version)}?{qualifiers}"
    reference = {"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": locator}
    return package(name, version, externalRefs=[reference])


def relationship(subject: str, kind: str, other: str) -> Json:
    return {"spdxElementId": identifier(subject), "relationshipType": kind, "relatedSpdxElement": identifier(other)}


def bill(version: str, files: list[Path], in_image: list[str], compiled_in: list[str]) -> Json:
    relationships = []
    for file in files:
        relationships.append(relationship("DOCUMENT", "DESCRIBES", file.name))
        if file.name.endswith((".tar.gz", ".oci.tar", ".deb")):
            relationships += [relationship(name, "BUILD_DEPENDENCY_OF", file.name) for name in compiled_in]
        if file.name.endswith(".oci.tar"):
            relationships += [relationship(file.name, "CONTAINS", name) for name in in_image]
    packages = [released_file(file, version) for file in files]
    packages += [installed_package(name) for name in sorted({*in_image, *compiled_in})]
    created = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",  # Of this document, as SPDX requires. It says nothing of the programs.
        "SPDXID": identifier("DOCUMENT"),
        "name": f"draino-{version}",
        "documentNamespace": uuid.uuid4().urn,
        "creationInfo": {"created": created, "creators": [f"Tool: draino-release-{version}"]},
        "packages": packages,
        "relationships": relationships,
    }


def main(version: str, release: str, image_root: str, *compiled_in: str) -> None:
    in_image = sorted(path.name for path in Path(image_root, "var/lib/dpkg/status.d").iterdir())
    print(json.dumps(bill(version, sorted(Path(release).iterdir()), in_image, list(compiled_in)), indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
