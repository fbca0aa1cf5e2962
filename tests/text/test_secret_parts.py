"""A passed value is guarded in its parts, and what is public in it stays readable."""

import base64
import json

import pytest

from otto.rules.secrets import Secrets
from tests.text.test_secrets import KEY, KEY_LINES, noise

TOKEN = noise(24)
ACCOUNT = {
    "type": "service_account",
    "project_id": "shop-prod-4711",
    "private_key": KEY,
    "client_email": "ci@shop-prod-4711.iam.example.com",
    "token_uri": "https://oauth2.example.com/token",
}


def in_base64(text):
    return base64.b64encode(text.encode()).decode()


VALUES = [
    ("postgres://shop_rw:Wint3r-2x9@db.corp.example:5432/orders?sslmode=require", "Wint3r-2x9"),
    ("postgres://shop_rw:p%40ss%2Fw9rd%21@db.corp.example/orders", "p@ss/w9rd!"),
    ("postgres://shop_rw:p%40ss%2Fw9rd%21@db.corp.example/orders", "p%40ss%2Fw9rd%21"),
    ("postgres://shop_rw:un@esc/aped#9@db.corp.example/orders", "un@esc/aped#9"),
    ("postgres://shop_rw:2024/Abc9x@db.corp.example/orders", "2024/Abc9x"),
    ("smtp://shop_rw@corp.example:Wint3r-2x9@db.corp.example:587", "Wint3r-2x9"),
    ("redis://:hunter2@db.corp.example:6379/0", "hunter2"),
    ("mysql://shop_rw:qzjxkvbwptra@db.corp.example/orders", "qzjxkvbwptra"),
    ("mongodb://shop_rw:Wint3r-2x9@db.corp.example:1,b.corp.example:2/orders", "Wint3r-2x9"),
    ("amqp://shop_rw:Wint3r-2x9@a.example,amqp://shop_rw:Summ3r-4y7@b.example", "Summ3r-4y7"),
    (f"https://{TOKEN}@db.corp.example/42", TOKEN),
    (f"https://db.corp.example/services/orders/{TOKEN}", TOKEN),
    (f"https://db.corp.example/orders?sv=2024-01-01&sig={TOKEN}%2B%3D", f"{TOKEN}+="),
    ("jdbc:postgresql://db.corp.example/orders?user=shop_rw&password=Wint3r-2x9&ssl=true", "Wint3r-2x9"),
    ("jdbc:sqlserver://db.corp.example;user=shop_rw;password={Wi;nt}}3r};encrypt=true", "Wi;nt}3r"),
    ("jdbc:oracle:thin:shop_rw/Wint3r_2x9@db.corp.example:1521/orders", "Wint3r_2x9"),
    ("shop_rw:Wint3r-2x9@tcp(db.corp.example:3306)/orders", "Wint3r-2x9"),
    ("host=db.corp.example user=shop_rw password=Wint3r-2x9 dbname=orders", "Wint3r-2x9"),
    (r"host=db.corp.example password='it\'s w1nter' user=shop_rw", "it's w1nter"),
    ("Server=db.corp.example;User Id=shop_rw;PWD=two w0rds;Database=orders", "two w0rds"),
    (f"AccountName=shop_rw;AccountKey={TOKEN}==;EndpointSuffix=db.corp.example", f"{TOKEN}=="),
    ("db.corp.example:6380,password=Wint3r-2x9,ssl=True", "Wint3r-2x9"),
    ("-Ddb.user=shop_rw -Ddb.password=Wint3r-2x9", "Wint3r-2x9"),
    ("machine db.corp.example login shop_rw password Wint3r-2x9", "Wint3r-2x9"),
    ("[default]\r\nuser = shop_rw\r\nsecret_access_key = Wint3r/2x9\r\n", "Wint3r/2x9"),
    ("shop_rw:Wint3r-2x9", "Wint3r-2x9"),
    (f"Bearer {TOKEN}", TOKEN),
    (f"Authorization: Basic {in_base64('shop_rw:Wint3r-2x9')}", "Wint3r-2x9"),
    (f"{TOKEN},{noise(30)}", TOKEN),
    (f"{in_base64('{' + chr(34) + 'alg')[:8]}.{noise(40)}.{TOKEN}", TOKEN),
    (json.dumps(ACCOUNT), KEY_LINES[1]),
    (in_base64(json.dumps(ACCOUNT, indent=2)), KEY_LINES[1]),
    ("\ufeff" + json.dumps({"user": "shop_rw", "Password": 'Win"t3r\\é'}), 'Win"t3r\\é'),
    (json.dumps({"auths": {"db.corp.example": {"auth": in_base64("shop_rw:Wint3r-2x9")}}}), "Wint3r-2x9"),
    (json.dumps([{"url": "redis://shop_rw:Wint3r-2x9@db.corp.example"}]), "Wint3r-2x9"),
]
PUBLIC = (
    "postgres shop_rw at db.corp.example:5432/orders?sslmode=require, Bearer service_account shop-prod-4711 "
    "ci@shop-prod-4711.iam.example.com https://oauth2.example.com/token https://db.corp.example/services/"
)


@pytest.mark.parametrize(("value", "part"), VALUES, ids=range(len(VALUES)))
def test_the_secret_part_is_guarded_by_itself_and_the_rest_is_not(value, part):
    secrets = Secrets([value])
    assert secrets.redact(f"login with <{part}> failed") == "login with <[redacted]> failed"
    assert secrets.find(f'x = "{part}"') and secrets.find(value)
    assert secrets.redact(PUBLIC) == PUBLIC


@pytest.mark.parametrize(
    ("value", "honest"),
    [
        ("postgres://postgres:postgres@db.corp.example/test", "import postgres"),
        ("postgres://app:password@localhost:5432/app", "postgres://app:password@localhost:5432/app"),
        ("mysql://shopfront:shopfront@db.corp.example/orders", "import shopfront"),
        ("amqp://app:test_password@db.corp.example", "def test_password():"),
        ("redis://:hunter2@db.corp.example", "hunter23, ahunter2"),
        ("http://db.corp.example:8080/users/@someone", "8080/users/"),
        ("host=db sslkey=client.key sslcert=/etc/ssl/c1.pem", "client.key /etc/ssl/c1.pem"),
        ("Server=db.corp.example;Persist Security Info=False;Password=", "Persist Security Info"),
        ("shop.main:create_app", "def create_app():"),
        ("arn:aws:iam::123456789012:role/Deploy", "arn:aws:iam::999:role/Deploy"),
        ("python:3.12-slim-bookworm", "FROM pypy:3.12-slim-bookworm"),
        ("my-test-database-password", "my_test(database, password)  # Creating the test database..."),
        ("supersecretpassword", "a secret password, secretpassword"),
        ("MyVeryStrongPhrase", "isVeryStrongPhrase"),
        ("sk-ant-api03-" + noise(93), 'key.startswith("sk-ant-api03-")'),
        ("k7-abcdefghijklmnopqrstuvwxyz0123456789", "abcdefghijklmnopqrstuvwxyz0123456789"),
    ],
)
def test_what_is_ordinary_in_a_value_holds_no_change_and_garbles_nothing(value, honest):
    assert Secrets([value]).find(honest) is None
    assert Secrets([value]).redact(honest) == Secrets().redact(honest)


@pytest.mark.parametrize(
    ("value", "word"),
    [
        ("postgres://app:sunshine@db.corp.example/orders", "sunshine"),
        ("postgres://app:secret123@localhost/orders", "secret123"),
        ("https://db.corp.example/?token=opensesame", "opensesame"),
        ("deploy:blue-fox-runs", "blue-fox-runs"),
        ('{"password": 83920174}', "83920174"),
    ],
)
def test_a_password_that_honest_code_may_have_too_is_masked_but_holds_no_change(value, word):
    assert Secrets([value]).redact(f"password {word} refused") == "password [redacted] refused"
    assert Secrets([value]).find(f"name = '{word}'") is None
