"""Every setting of the service. Each is read from the environment as ECGDX_<NAME>."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from ml.errors import InputError

SCHEMES = {
    "database_url": ("postgresql://", "postgresql+psycopg://", "sqlite://"),
    "broker_url": ("redis://", "rediss://", "sqla+sqlite://"),
    "storage_url": ("s3://", "file://", "/"),
}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ECGDX_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("ecgdx-data")
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    storage_url: str | None = Field(default=None, repr=False)
    storage_options: dict[str, Any] = Field(default={}, repr=False)
    admin_key: SecretStr | None = None
    secret: SecretStr | None = None
    import_roots: Annotated[tuple[Path, ...], NoDecode] = ()
    lease_s: float = Field(default=30, ge=1)
    max_attempts: int = Field(default=3, ge=1)
    part_records: int = Field(default=5000, ge=1)
    inference_threads: int = Field(default=1, ge=1)
    max_requests_per_s: int = Field(default=2000, ge=1)
    max_requests_in_flight: int = Field(default=256, ge=2)
    drain_s: int = Field(default=0, ge=0)

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("database_url", "broker_url", "storage_url")
    @classmethod
    def _known_scheme(cls, url: str | None, field: ValidationInfo) -> str | None:
        url = url and re.sub("^postgres://", "postgresql://", url.strip())  # libpq takes both
        if url and not url.startswith(schemes := SCHEMES[str(field.field_name)]):
            raise ValueError(f"it must start with {' or '.join(schemes)}")
        return url

    @field_validator("import_roots", mode="before")
    @classmethod
    def _split_roots(cls, roots: str | list[Path]) -> list[Path]:
        listed = roots.split(os.pathsep) if isinstance(roots, str) else roots
        return [Path(root).expanduser().resolve() for root in listed if root]

    @model_validator(mode="after")
    def _shared_secret(self) -> Self:
        # Each machine would otherwise make its own, and one patient would get several hashes.
        if self.database_url and not self.secret:
            raise ValueError("with ECGDX_DATABASE_URL, also set ECGDX_SECRET, the same on every machine")
        # Or each machine would keep the files on its own disk, where no other finds them.
        if self.database_url and not self.storage_url:
            raise ValueError("with ECGDX_DATABASE_URL, also set ECGDX_STORAGE_URL, which all machines share")
        return self


def load_settings(data_dir: Path | None = None) -> Settings:
    try:
        return Settings(data_dir=data_dir) if data_dir else Settings()
    except SettingsError as error:
        raise InputError("invalid_settings", f"A setting is not valid JSON: {error}.") from None
    except ValidationError as error:
        faults = [
            "".join(f"ECGDX_{name}: ".upper() for name in fault["loc"][:1]) + fault["msg"]
            for fault in error.errors()
        ]
        raise InputError("invalid_settings", f"A setting is wrong. {'; '.join(faults)}.") from None
