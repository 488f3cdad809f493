"""The style sheet, the script and the icon."""

from mimetypes import guess_type

from fastapi import APIRouter, HTTPException, Response

from nightsheet.web.rendering import ASSETS

router = APIRouter()


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    """Pages put a digest of the assets in each address, so browsers may keep them for good."""
    if name not in ASSETS:
        raise HTTPException(404)
    return Response(ASSETS[name], headers={"Cache-Control": "max-age=31536000"}, media_type=guess_type(name)[0])
