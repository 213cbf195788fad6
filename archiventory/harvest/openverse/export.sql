CREATE MACRO links_of(other, wanted) AS coalesce(values_in(other, 'links', wanted), []);
CREATE MACRO url_host(url) AS regexp_extract(url, '^https?://(?:[^/?#]*@)?([^/?#]*)', 1);
CREATE MACRO url_raw_path(url) AS regexp_extract(url, '^https?://[^/?#]*([^?#]*)', 1);

CREATE MACRO image_filetype(url) AS
    nullif(regexp_extract(lower(url_raw_path(url)), '\.(jpe?g|png|gif|svg|webp|bmp|tiff?)$', 1), '')
        .replace('jpeg', 'jpg').regexp_replace('^tif$', 'tiff');

CREATE VIEW cc_pages AS
SELECT identifier, container, other,
    links_of(other, 'page_url')[1] AS page,
    links_of(other, 'page_warc')[1] AS described_warc
FROM members
WHERE len(links_of(other, 'cc_link')) > 0;

CREATE VIEW cc_links AS
SELECT
    url_host(page) AS provider_domain,
    url_raw_path(page) AS content_path,
    regexp_extract(page, '^[^?#]*\?([^#]*)', 1) AS content_query_string,
    url_host(link) AS cc_domain,
    url_raw_path(link) AS cc_license,
    -- Common Crawl's paths are crawl-data/CRAWL/segments/SEGMENT/wat/NAME, wherever a copy is kept.
    coalesce(inputs.path, container)
        .regexp_replace('^.*/(crawl-data/)', '\1').regexp_replace('(/wat|/warc)?/?[^/]*$', '') AS warc_segment,
    -- A page's own WARC, which may lie in another container, is what stands before the date in its identifier.
    coalesce(described_warc, nullif(regexp_extract(identifier, '^(.*?)/\d{14}/[A-Za-z][A-Za-z0-9+.-]*:', 1), ''), container)
        AS warc_filename,
    TRY_CAST(links_of(other, 'page_offset')[1] AS BIGINT) AS content_offset,
    TRY_CAST(links_of(other, 'page_length')[1] AS BIGINT) AS deflate_length,
    json_object(
        'Images', len(links_of(other, 'image')),
        'Links', map_from_entries([
            (split_part(counted, ' ', 1), split_part(counted, ' ', 2)::BIGINT) FOR counted IN links_of(other, 'host_links')
        ])
    )::VARCHAR AS html_metadata
FROM (SELECT *, unnest(links_of(other, 'cc_link')) AS link FROM cc_pages) LEFT JOIN inputs ON inputs.name = container;

-- Each image once. `licenses` counts those named by all the pages that show it: above 1, which applies is not known.
CREATE VIEW licensed_images AS
WITH shown AS (
    -- The TSV is for publishing, so a password that a crawler was given stays out of it.
    SELECT regexp_replace(page, '^(https?://)[^/?#]*@', '\1') AS page,
        described_warc IS NOT NULL AS is_wat, unnest(links_of(other, 'image')) AS image,
        [string_split(named, ' ') FOR named IN links_of(other, 'license')] AS named
    FROM cc_pages
    WHERE url_host(page) <> '' AND len(named) > 0
        AND starts_with(coalesce(links_of(other, 'page_status')[1], '200'), '2')
), sightings AS (
    SELECT page, is_wat, image, unnest(named) AS named FROM shown
    -- A licence's own button is no work.
    WHERE NOT regexp_matches(url_host(image), '(^|\.)(creativecommons\.org|licensebuttons\.net)$')
), images AS (
    SELECT image, count(DISTINCT named[1:2]) AS licenses, min({page: page, is_wat: is_wat, named: named}) AS chosen
    FROM sightings GROUP BY image
)
SELECT image, licenses, chosen.page AS page, chosen.is_wat AS is_wat,
    chosen.named[1] AS license, chosen.named[2] AS license_version, chosen.named[3] AS raw_license_url,
    -- A jurisdiction is part of the licence. The deed's language and the legal code are not.
    'https://creativecommons.org' || regexp_extract(
        lower(url_raw_path(raw_license_url)) || '/', '^/\w+/[^/]+/([0-9.]+/([a-z]{2}/|igo/|scotland/)?)?'
    ) AS license_url
FROM images;
