-- What a router keeps. Times are milliseconds since the Unix epoch, and 0 is never.

CREATE TABLE federation_subclusters (
    id             TEXT PRIMARY KEY,
    url            TEXT NOT NULL,
    token          TEXT NOT NULL, -- the router presents it, so it cannot be hashed
    registered_at  BIGINT NOT NULL,
    lost           BOOLEAN NOT NULL,
    pending_apps   BIGINT NOT NULL,
    resources      TEXT NOT NULL, -- JSON
    available      TEXT NOT NULL, -- JSON
    racks          TEXT NOT NULL, -- JSON
    load_factor    DOUBLE PRECISION NOT NULL,
    judged_pending BIGINT NOT NULL,
    reason         TEXT NOT NULL
);

CREATE TABLE federation_policies (
    queue              TEXT NOT NULL,
    router             TEXT NOT NULL,
    router_weights     TEXT NOT NULL, -- JSON
    allocation_weights TEXT NOT NULL, -- JSON
    headroom_alpha     DOUBLE PRECISION NOT NULL,
    EXCLUDE USING hash (queue WITH =) -- a path may be too long for a B-tree
);

-- One row for each run of the load policy.
CREATE TABLE federation_weights (
    run          BIGINT PRIMARY KEY,
    generated_at BIGINT NOT NULL,
    snapshot     TEXT NOT NULL -- JSON
);

CREATE TABLE federation_apps (
    app_key         BIGINT PRIMARY KEY,
    id              TEXT NOT NULL,
    user_name       TEXT NOT NULL,
    state           TEXT NOT NULL,
    home            TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    body_hash       TEXT NOT NULL,
    submitted_at    BIGINT NOT NULL,
    retired_at      BIGINT NOT NULL, -- when the router had nothing left to do for it
    progress        TEXT NOT NULL, -- JSON: its parts
    spec            TEXT NOT NULL -- JSON: what was asked for
);

CREATE INDEX federation_apps_by_retirement ON federation_apps (retired_at);
CREATE INDEX federation_apps_by_idempotency_key ON federation_apps (idempotency_key) WHERE idempotency_key <> '';
