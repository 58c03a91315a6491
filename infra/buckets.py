"""Make the buckets for DVC and MLflow, once the S3 store answers."""

import boto3
from botocore.config import Config

store = boto3.client("s3", config=Config(retries={"mode": "standard", "max_attempts": 12}))
present = {bucket["Name"] for bucket in store.list_buckets()["Buckets"]}
for name in {"dvc", "mlflow"} - present:
    store.create_bucket(Bucket=name)
