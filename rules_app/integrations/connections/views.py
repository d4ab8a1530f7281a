from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import flashed, shown_on
from rules_app.models import Connection
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, site_page

from .check import check_connection
from .forms import ConnectionForm
from .services import delete_connection, save_connection


@site_page
def connections(request: PageRequest) -> HttpResponse:
    listed = Connection.objects.order_by("name").prefetch_related("agents")
    return render(request, "integrations/connections/list.html", {"connections": listed})


@site_page
def connection(request: PageRequest, connection_id: int | None = None) -> HttpResponse:
    stored = get_object_or_404(Connection, pk=connection_id) if connection_id else Connection()
    form = shared_form(request, request.POST or None, lambda data: ConnectionForm(data, stored))
    if form.is_valid():
        data = form.cleaned_data
        stored.name = data["name"]
        with shown_on(form):
            save_connection(
                actor=request.user.username,
                connection=stored,
                base_url=data["base_url"],
                header=data["header"],
                credential=form.new_secret,
                headers=form.header_changes,
                oauth=form.oauth,
                post_lookups=data["post_lookups"],
                agents=list(data["agents"]),
                html_404=data["html_404"],
            )
            messages.success(request, f"Saved the connection {stored.name}.")
            if "test" in request.POST:
                check_connection(stored).show(request)
                return redirect("connection", stored.pk)
            return redirect("connections")
    return render(request, "integrations/connections/form.html", {"form": form, "connection": stored})


@require_POST
@site_page
def check(request: PageRequest, connection_id: int) -> HttpResponse:
    check_connection(get_object_or_404(Connection, pk=connection_id)).show(request)
    return redirect("connections")


@require_POST
@site_page
def delete(request: PageRequest, connection_id: int) -> HttpResponse:
    stored = get_object_or_404(Connection, pk=connection_id)
    with flashed(request):
        delete_connection(actor=request.user.username, connection=stored)
        messages.success(request, "Deleted the connection.")
    return redirect("connections")
