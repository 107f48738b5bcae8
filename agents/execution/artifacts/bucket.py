"""The storage in S3. Django imports this, and boto3 with it, only if the settings name it."""

from typing import IO

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from agents.core import limits


class Bucket(S3Storage):  # type: ignore[misc]
    troubles = (Boto3Error, BotoCoreError, ClientError, HTTPError, OSError)

    def __init__(self, **options: str) -> None:
        seconds = limits.ARTIFACT_STORAGE_TIME.total_seconds()
        config = Config(
            connect_timeout=seconds,
            read_timeout=seconds,
            retries={"mode": "standard", "total_max_attempts": 2},
            # Not every S3 server knows the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # With threads, ten parts of each upload would be in memory at once.
        one_part = TransferConfig(use_threads=False)
        super().__init__(client_config=config, transfer_config=one_part, **options)

    def delete(self, name: str) -> None:
        """The parts of an unfinished upload outlive a plain delete, and no listing shows them."""
        key = self._normalize_name(name)
        try:
            for upload in self.bucket.multipart_uploads.filter(Prefix=key):
                upload.abort()
        except ClientError as error:
            # It has just ended. rclone also says this of a bucket that never had one.
            if _code(error) != "NoSuchUpload":
                raise
        super().delete(name)

    def open_range(self, name: str, start: int, stop: int) -> tuple[IO[bytes], int]:
        """`open` would download the whole file first."""
        file = self.bucket.Object(self._normalize_name(name))
        try:
            answer = file.get(Range=f"bytes={start}-{stop - 1}") if stop > start else file.get()
        except ClientError as error:
            if _code(error) == "NoSuchKey":
                raise FileNotFoundError from None
            if _code(error) != "InvalidRange":
                raise
            answer = file.get()  # It has shrunk, which its size will tell.
        size = answer.get("ContentRange", "").rpartition("/")[2] or answer["ContentLength"]
        return answer["Body"], int(size)


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))
